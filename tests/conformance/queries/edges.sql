-- Functions at their edges. `<<a|b>>` stands for each of its choices in turn.

-- Times
try_to_timestamp(<<'2024'|'2024-02'|'2024-2'|'2024-02-30'|'2024-002-05'|'2024-02-05'|'+12024-02-05'|'12024-02-05'|'-0001-02-05'|'2024-02-05 '|''>>, <<'yyyy'|'yyyy-MM'|'y-M-d'|'yyyy-MM-dd'|'yyyy[-MM[-dd]]'>>)
try_to_timestamp(<<'20240205'|'240205'|'2024366'|'20240205061708'|'20240205061708123'|'0617'>>, <<'yyyyMMdd'|'yyMMdd'|'yyyyDDD'|'yyyyMMddHHmmss'|'yyyyMMddHHmmssSSS'|'HHmm'|'Hmm'>>)
try_to_timestamp(<<'5 feb 12 am'|'5 FEBRUARY 1 PM'|'05 May 0 pm'|'5 Feb 24'|'5 Feb 12'>>, <<'d MMM h a'|'d MMMM h a'|'dd LLL K a'|'d MMM k'|'d MMM hh'>>)
try_to_timestamp(<<'1.5Z'|'1.123456789+01'|'1.5+0130'|'1.5-01:30'|'1.5+0000'|'1.5+19:00'|'1.z'>>, <<'s.SSSX'|'s.SSSSSSSSSX'|'s.SXX'|'s.SXXX'|'s.SZ'|'s.Sxxx'>>)
extract(<<YEAR|YEAROFWEEK|QTR|MON|W|D|DOW|DOW_ISO|DOY|HR|MIN|SECS>> FROM <<DATE'2021-01-03'|TIMESTAMP'1969-12-31 23:59:59.5'|INTERVAL '-3-11' YEAR TO MONTH|INTERVAL '30' MONTH|INTERVAL '-3 04:05:06.789' DAY TO SECOND|INTERVAL '100:01' HOUR TO MINUTE>>)
make_<<ym|dt>>_interval(<<|1|-1, 30|NULL, 1|1, 25, -61, 1.0000005>>)
<<abs|sign|positive|negative>>(<<INTERVAL '-1-2' YEAR TO MONTH|INTERVAL '0' HOUR>>)
<<INTERVAL '7' YEAR|INTERVAL '-25' HOUR>> DIV <<INTERVAL '5' MONTH|INTERVAL '1' DAY>>
try_<<add|subtract|multiply|divide>>(<<DATE'+5881580-07-11'|INTERVAL '178956970' YEAR|TIMESTAMP'2024-01-01'|NULL>>, <<2|0|INTERVAL 1 YEAR|DATE'2024-01-01'>>)
timestamp_seconds(<<1.5|-0.000001|1.5D|0.1F|double('NaN')|1e300>>)
make_interval(1, 2) <<+|->> make_interval(0, 0, 1, 0, 2)
timestampadd(DAYOFYEAR, 1, TIMESTAMP'2024-01-01')

-- Numbers
<<ceil|floor>>(<<-12.345|99|5Y|1234L|2.55D|2.55F|'1.25'|NULL>>, <<1|0|-2>>)
<<-|abs|floor|round|0 - >>(<<1234567890123456789012345678901234.0000|12345678901234567890123456789012345678BD|-1234567890123456789012345678901234.5678|-99999999999999999999999999999999999999BD>>)
nanvl(<<double('NaN')|float('NaN')|1.5F|1|NULL>>, <<2F|2|2.5|NULL>>)
width_bucket(<<0|5|10|-1|double('NaN')|double('inf')>>, <<0, 10|10, 0|1, 1>>, <<3|0>>)
bit_count(<<-1Y|-1S|-1|-1L|true|5|NULL>>)
getbit(<<-2Y|5L>>, <<0|7|63>>)
bitmap_<<bucket_number|bit_position>>(<<32768|32769|-1|-32768|-9223372036854775808L>>)
<<atan2|hypot|pow>>(<<0D|-0D|-1|double('inf')|double('NaN')>>, <<0D|-0D|-1|double('-inf')>>)
<<sinh|tanh|asinh|acosh|atanh|cbrt|expm1|log1p|cot|sec|csc>>(<<-0D|1|-1|1e300|-1e300|-1e10|double('-inf')>>)
shiftleft(<<1L|1Y>>, <<33Y|1L>>)
conv(<<'ff'|'-FF'|' 1z '|'zz'|'FFFFFFFFFFFFFFFF'|'-8000000000000000'|'-'|'-0'|' '>>, <<16, 10|16, -10|36, 2|37, 2>>)
format_number(<<0|0.5|-0.001|1234567.895|-1234.5D>>, <<''|'#'|'#.##'|'#.00'|'000,000.0#'|'#,##,###.#'|'0'>>)
format_string(<<'%x'|'%04X'|'%1$s %1$s %s'|'%.1f'>>, <<-1Y|255|-1L|0.25F|0.00000001>>)
to_char(<<0|0.5|-7.25|1234.5|12345678|1.5D|'3'>>, <<'9999'|'0999.99'|'S9,999.99'|'$9G990D00MI'|'9,999.99PR'|'MI99.9'|'.99'|'9999.S'|'00,000.00'>>)
try_to_number(<<'1'|'01'|' 1 2'|'1,234'|'-1.5'|'1.5-'|'<1.5>'|'+$1'|'.5'|'1.'|'1.555'|''|'-'>>, <<'99'|'00'|'9,999'|'S9.99'|'9.9MI'|'9.9PR'|'S$9'|'.9'>>)

-- Text
<<lpad|rpad>>(<<X'4142'|'AB'>>, <<1|5L|-1>><<|, X'4344'|, X''|, 'é'>>)
<<substring(X'414243', 2L)|left(X'414243', 2)|right(X'414243', 2)|overlay(X'414243', X'44', 2)|reverse(X'4142')|repeat(X'41', 2)|contains(X'4142', X'42')|trim(X'2041')|concat(X'41', 'b')|hex(1.5)|length(12.50)>>
elt(<<1|2|NULL|'2'>>, <<'a', NULL|X'41', X'42'|1, 2.5>>)
decode(<<1|NULL|'2'>>, <<1, 10|1, 10, NULL, 20|1, 10, 2, 20, 0.5|2, 'a', 'b'>>)
mask(<<'aÉ1٣ 雪😀ß'|''>><<|, NULL|, 'é', 'a', NULL, '*'>>)
soundex(<<''|'Ashcraft'|'Tymczak'|'pfister'|'1a'|'éa'|'a-b b'|'Honeyman'>>)
luhn_check(<<''|'0'|'79927398713'|'7992 7398713'|18>>)
<<make_valid_utf8|try_validate_utf8|is_valid_utf8>>(<<X'F09F98'|X'EDA080'|X'E080'|X'C0AF41'|X'F4908080'|X'F0'|X'E0A041'|'雪'|NULL>>)
<<quote("a'b\\")|quote(NULL)|decimal(1.5)|levenshtein('ab', 'ba', 2)|levenshtein('ab', 'ba', 1)|levenshtein('', '', -1)>>
regexp_instr(<<'a😀b'|''>>, <<'b'|''|'x'>>)
<<regexp_count|split|regexp_extract_all>>('a😀', <<'()'|'(a*)'|'(^)'|'(.*)'|'(\\b)'>>)
regexp_replace('😀a', <<''|'^'|'b*'>>, <<''|'-'>>)
regexp_replace(<<'ébcb'|''>>, <<'b'|'^.'|'$'>>, '-', <<1|3|4|5>>)
<<'Größe'|'ÉCOLE'>> RLIKE <<'(?i)GR.*E'|'(?i)[a-z]+$'|'(?i)\\W'>>
hex(encode(<<''|'aé'|'😀'>>, <<'us-ascii'|'ISO-8859-1'|'UTF-16'|'UTF-16BE'|'utf-16le'|'UTF-32'>>))
decode(<<X''|X'FFFE4100'|X'FEFF0041'|X'00E9'|X'0000FEFF00000041'|X'D83DDE00'>>, <<'US-ASCII'|'ISO-8859-1'|'UTF-16'|'UTF-16BE'|'UTF-16LE'|'UTF-32'>>)
hex(try_to_binary(<<'abc'|'YQ=='|'YQ='|'Y Q'|'Y'|''|'YQ==YQ=='>><<|, 'HEX'|, 'base64'|, 'utf8'|, NULL>>))
try_url_decode(<<'%'|'a+%C3%A9'|'%zz'>>)
try_parse_url(<<'https://u:p@a.b.c:80/x%20y/?q=1&r=#f'|'http://a_b/c'|'http://1.2.3.4'|'http://1.2.3.400/'|'http://[::1]:8/'|'mailto:a@b?x'|'//h'|'a/b?c'|'file:///x'|'http://a/b c'|'http://é.fr/é'|'http://a/%zz'|''|'http://'|'http://a?b[]#'|'http://a@b@c'>>, <<'HOST'|'PATH'|'QUERY'|'REF'|'PROTOCOL'|'FILE'|'AUTHORITY'|'USERINFO'>>)
parse_url('http://a/?q=1&r=&qq=3', <<'QUERY'|'HOST'>>, <<'q'|'r'|'q+'|'x'|NULL>>)
string(aes_decrypt(aes_encrypt(<<''|'größe'>>, '0123456789abcdef01234567'<<), '0123456789abcdef01234567'|, 'cbc'), '0123456789abcdef01234567', 'CBC'>>))
try_aes_decrypt(<<X''|X'00'|unhex(repeat('ab', 32))>>, <<'0123456789abcdef'|'short'>>, <<'GCM'|'CBC'|'ECB'>>)

-- Arrays
array_insert(<<array(1, 2)|array()>>, <<1|3|5|-1|-3|-5|int(NULL)>>, <<9L|NULL>>)
arrays_zip(<<array(1, 2)|array()|CAST(NULL AS ARRAY<INT>)>><<|, array('a')|, named_struct('f', array(1)).f|, array(named_struct('g', 1)).g>>)

-- JSON and CSV
get_json_object(<<'[{"a":"😀"},{"a":[1,[2]]},{"a":null},3]'|'[["a",["b"]],[]]'|'["a"]'|'[]'|'{"a":[{"b":["x"]},{"b":["y",null]}]}'>>, <<'$[*]'|'$[*].a'|'$[*][*]'|'$[0][*]'|'$[*].a[*]'|'$.a[*].b[*]'|'$.a[*].b[0]'|'$[*][0]'|"$['a'][1]">>)
from_json(concat('{"a":', <<'1'|'3000000000'|'1.55'|'"1,5"'|'"NaN"'|'""'|'true'|'[1]'|'{"b":"x","c":2}'|'[{"b":1.5,"c":2}]'|'"2024-02-29"'>>, ',"z":1}'), 'z INT, a <<INT|DOUBLE|DECIMAL(3,1)|DATE|TIMESTAMP|STRING|ARRAY<INT>|STRUCT<b: INT, c: INT>|ARRAY<STRUCT<b: INT, c: INT> > >>')
from_json(<<'{"a":1}'|'{"a":"x"}'|'[{"a":1}]'|'1'|'null'|'x'|' '|'{"k":{"a":"x"}}'>>, <<'a INT'|'ARRAY<STRUCT<a: INT> >'|'MAP<STRING, STRUCT<a: INT> >'|'variant'>><<|, map('mode', 'FAILFAST')>>)
from_json('{"d":"05.02.2024"}', 'd <<DATE|TIMESTAMP_NTZ>>', map('dateFormat', 'dd.MM.yyyy', 'TIMESTAMPNTZFORMAT', 'MM.dd.yyyy'))
to_json(struct(<<0.00000001|0.00000000|INTERVAL 1 DAY|INTERVAL '1-2' YEAR TO MONTH|make_interval(1)|DATE'+10000-01-01'|NULL|map(1.5, NULL)|map(DATE'2024-01-01', 1)|map(true, 1)>> AS v)<<|, map('ignoreNullFields', 'false', 'dateFormat', 'd MMM')>>)
schema_of_json(<<'1'|'null'|'[]'|'{}'|'[{}]'|'[[{}]]'|'[1, ""]'|'[1, 1.5]'|'[1, 12345678901234567890123]'|'[1, [1]]'|'{"b":{"x":{}},"a b":null,"1":"2024-01-01","":1}'|'[{"b":1},{"a":true,"b":"x"}]'>>)
<<|try_>>variant_get(parse_json('{"a":[1,{"b c":"x"}],"n":null}'), <<'$'|'$.a[1]["b c"]'|"$['a'][0]"|'$.n'|'$.A'|'$[0]'>><<|, 'string'|, 'int'>>)
to_variant_object(<<map('b', 1.50, 'a', NULL)|struct(DATE'2024-01-01' AS z, X'41' AS a)>>)
from_csv(<<'1,x,2.5'|'1'|'1,x,2,3'|''|',,'|' 1, x , 2 '|'"1","a,b",""'|'x,"",nan'|'#1,x,Inf'|'+1,null,1d'>>, <<'a INT, b STRING, c DOUBLE'|'a STRING, b BOOLEAN, c DECIMAL(2,0)'>>)
to_csv(struct(<<NULL + 1|''|' a '|' '|'a,b'|'a"b'|'a;b'|1e10|0.00000001|true|DATE'2024-01-01'|TIMESTAMP'2024-01-01'|TIMESTAMP_NTZ'2024-01-01'>>, 1)<<|, map('sep', ';')>>)
pmod(<<-5|-5L|-5S|-5Y>>, <<int(-2147483647 - 1)|-2147483647|-9223372036854775807L|-128Y|-32768S>>)
pmod(<<-3.5F|3.5F|-1e-30F>>, <<1e10F|-1e10F|1F>>)
