"""Makes well-typed expressions over edge values, from a seed."""

import re
from random import Random

VALUES = {
    "int": """0 1 -1 2 3 7 -15 64 2147483647 -2147483648 127Y -128Y 5Y 32767S -3S 0L 10L
        9223372036854775807L -9223372036854775808L 4000000000L CAST(NULL~AS~INT)""",
    "small": "0 1 -1 2 3 -2 5 12 CAST(NULL~AS~INT)",
    "decimal": """0.0 0.5 -0.5 1.5 2.50 -12.355 0.001 99.995 1234567.891 0.00000001 10BD
        99999999999999999999999999999999999999BD 12345678901234567890.123456789012345678
        CAST(NULL~AS~DECIMAL(10,2))""",
    "real": """0D -0D 0.5D -2.5D 0.1D 1e7D 1e-4D 123456.789D 1e300D 9.3e18D 0.1F -3.5F 1e10F
        double('NaN') double('Infinity') float('-Infinity') CAST(NULL~AS~DOUBLE)""",
    "text": r"""'' '~' 'a' 'ab' 'Hello~World' '~größe~雪~' '😀x' 'a,b,,c' 'a%b_' '12' '~-3~' '1.5'
        '1e2' 'true' '2024-02-29' '2024-3-5T06:07' 'İß' 'a\nb' '{"a":[1,null]}'
        CAST(NULL~AS~STRING)""",
    "pattern": r"""'' 'a' '^' '$' '.' '(l+)' '(a|b)?' '\\d+' '\\s' '\\w*' '[^,]+' '(?i)h(.)' '\\b'
        '\\p{L}' ',' '(\\W)'""",
    "json": r"""'{"a":1,"b":"x"}' '{"a":[1,2.50,null]}' '[{"a":"😀"},{"a":[true]}]' '{"a":{"b":1e3}}'
        '"12"' 'null' '[]' '{"a":' '{"a":99999999999}' CAST(NULL~AS~STRING)""",
    "url": """'https://u@a.b:80/x%20y?q=1&a=#f' 'http://a_b/' 'mailto:a@b' '/p?a=1' 'a~b' ''""",
    "flag": "true false CAST(NULL~AS~BOOLEAN)",
    "date": """DATE'2024-02-29' DATE'1970-01-01' DATE'1969-12-31' DATE'2021-01-03' DATE'2000-01-31'
        DATE'1582-10-10' DATE'0001-01-01' DATE'9999-12-31' CAST(NULL~AS~DATE)""",
    "time": """TIMESTAMP'2024-02-29~13:14:15.678901' TIMESTAMP'1969-12-31~23:59:59.5'
        TIMESTAMP'2021-03-14~02:30:00' TIMESTAMP'2021-11-07~01:30:00' TIMESTAMP'2000-01-31'
        TIMESTAMP_NTZ'2021-03-14~02:30:00' TIMESTAMP_NTZ'1960-01-01~00:00:00.001'
        CAST(NULL~AS~TIMESTAMP)""",
    "interval": """INTERVAL'1'DAY INTERVAL'-25'HOUR INTERVAL'1~02:03:04.5'DAY~TO~SECOND
        INTERVAL'90'MINUTE INTERVAL'1'MONTH INTERVAL'-1-2'YEAR~TO~MONTH""",
    "array": """array(1,2,3) array(2,NULL,2) array(-1) array(3L,1L) CAST(array()~AS~ARRAY<INT>)
        CAST(NULL~AS~ARRAY<INT>)""",
    "map": "map('a',1,'b',2) map('b',int(NULL)) CAST(map()~AS~MAP<STRING,INT>)",
}
KINDS = {
    "number": ["int", "int", "decimal", "real"],
    "moment": ["date", "time"],
    "any": [kind for kind in VALUES if kind not in ("small", "pattern", "json", "url")],
}

# `<kind>` is an expression of that kind, and `[a|b]` one of the choices.
FORMS = {
    "int": """(<int> [+|-|*|%|DIV|&|^] <int>); [abs|negative]( <int> ); pmod(<int>, <int>)
        try_[add|subtract|multiply|mod](<int>, <int>); shift[left|right|rightunsigned](<int>, <small>)
        [CAST|TRY_CAST](<any> AS [TINYINT|INT|BIGINT]); [floor|ceil](<real>); [|b]round(<int>, [-1|0|-3])
        [length|octet_length|bit_length|ascii](<text>); [instr|locate|levenshtein|find_in_set](<text>, <text>)
        locate(<text>, <text>, <small>); regexp_count(<text>, <pattern>); [hash|xxhash64](<any>)
        [year|quarter|month|day|dayofweek|weekday|dayofyear|weekofyear|hour|minute|second](<moment>)
        datediff(<moment>, <moment>); timestampdiff([MONTH|DAY|HOUR|SECOND], <time>, <time>)
        unix_[timestamp|seconds|millis|micros](<time>); [size|array_max|array_min](<array>)
        [element_at|try_element_at|get|array_position](<array>, <small>); element_at(<map>, <text>)
        aggregate(<array>, 0L, (s, x) -> s + x * <small>); crc32(<text>); factorial(<small>)
        bit_count(<int>); getbit(<int>, <small>); bitmap_[bucket_number|bit_position](<int>)
        width_bucket(<number>, <number>, <number>, <small>); regexp_instr(<text>, <pattern>)
        extract([YEAROFWEEK|DOW_ISO|DOY|MINUTE] FROM <moment>); extract([MONTH|DAY|HOUR] FROM <interval>)
        (<interval> DIV <interval>); levenshtein(<text>, <text>, <small>); bitmap_count(binary(<text>))
        [|try_]variant_get(try_parse_json(<json>), '$[|.a]', 'int'); decode(<int>, <int>, <int>, <int>)""",
    "decimal": """(<decimal> [+|-|*|/|%] <decimal>); (<decimal> [+|*|/] <int>); (<int> [-|/|%] <decimal>)
        [|b]round(<decimal>, [-2|0|1|2|20]); [floor|ceil|abs|negative](<decimal>)
        [CAST|TRY_CAST](<any> AS [DECIMAL(5,2)|DECIMAL(38,10)|DECIMAL(20,0)])
        try_[add|multiply|divide](<decimal>, <decimal>); pmod(<decimal>, <decimal>)
        [floor|ceil](<number>, [-1|0|2]); [|try_]to_number(<text>, ['99'|'S9.99'|'0,000'])
        extract(SECOND FROM <time>); decimal(<number>)""",
    "real": """(<real> [+|-|*|/|%] <number>); (<int> / <int>); [CAST|TRY_CAST](<any> AS [FLOAT|DOUBLE])
        [|b]round(<real>, [-1|0|2]); [abs|sign|sqrt|rint|negative](<number>); pmod(<real>, <real>)
        months_between(<moment>, <moment>); try_divide(<number>, <number>)
        [exp|expm1|ln|log1p|log2|log10|cbrt|asin|acos|atan|sinh|cosh|tanh|asinh|acosh|atanh](<number>)
        [pow|log|atan2|hypot|nanvl](<number>, <number>); sign(<interval>)""",
    "text": """CAST(<any> AS STRING); typeof(<any>); (<text> || <any>); concat_ws(<text>, <text>, <text>)
        [upper|lower|initcap|trim|ltrim|rtrim|reverse|md5|sha1|hex|base64|url_encode|url_decode](<text>)
        substr(<text>, <small>[|, <small>]); [left|right|repeat](<text>, <small>); chr(<int>)
        [lpad|rpad](<text>, <small>, <text>); [replace|translate](<text>, <text>, <text>)
        [substring_index|split_part](<text>, <text>, <small>); overlay(<text>, <text>, <small>, <small>)
        trim([BOTH|LEADING|TRAILING] <text> FROM <text>); [hex|bin](<int>); string(un[hex|base64](<text>))
        regexp_replace(<text>, <pattern>, ['-'|'$0$0'|'']); regexp_extract(<text>, <pattern>, [0|1])
        regexp_substr(<text>, <pattern>); array_join(split(<text>, <pattern>, <small>), '/')
        date_format(<moment>, ['yyyy-MM-dd HH:mm:ss.SSS'|'d MMM yy, h a'|'EEEE D Q'|'XXX'])
        from_unixtime(<int>); [dayname|monthname](<moment>); format_number(<number>, <small>)
        format_string(['%s'|'%6s'|'%03d'|'%,.2f'], <any>); to_json(struct(<any> AS v))
        get_json_object(<text>, ['$'|'$.a']); string(from_json(<text>, 'a ARRAY<INT>'))
        [soundex|quote|mask|make_valid_utf8|try_validate_utf8|try_url_decode](<text>)
        elt(<small>, <text>, <text>); conv(<text>, [2|10|36], [16|-10]); to_char(<moment>, 'y-D k')
        to_char(<number>, ['999'|'S9,990.999'|'$99.9PR']); format_number(<number>, ['#.##'|'#,##0.0'])
        hex(encode(<text>, ['UTF-16'|'ISO-8859-1'])); hex(try_to_binary(<text>, ['hex'|'base64']))
        hex([lpad|rpad](binary(<text>), <small>)); regexp_replace(<text>, <pattern>, '-', [2|3])
        [|try_]parse_url(<url>, ['HOST'|'PATH'|'FILE'|'QUERY', 'a']); to_csv(struct(<any>, <text>))
        string(from_csv(<text>, 'a STRING, b INT')); string(arrays_zip(slice(<array>, 1, 9), array(<any>)))
        get_json_object(<json>, ['$.a'|'$.a.b']); string(from_json(<json>, 'a [INT|DOUBLE|STRING], b STRING'))
        [string|to_json|schema_of_variant](try_parse_json(<json>)); string(CAST(<any> AS VARIANT))
        string(make_interval(<small>, <small>, 0, <int>, <small>, 0, <decimal>))
        hex(aes_encrypt(<text>, '0123456789abcdef', 'ECB')); string(sequence(<time>, <time>, INTERVAL 9 YEARS))""",
    "flag": """(<number> [=|<|>=|<=>|<>] <number>); (<text> [=|<|LIKE|ILIKE] <text>); (<moment> [=|<] <moment>)
        (<array> [=|<] <array>); (<text> [=|<] <number>); (<flag> [AND|OR] <flag>); (NOT <flag>)
        (<number> IN (<number>, <number>)); (<int> BETWEEN <number> AND <int>); (<any> IS NULL)
        (<text> RLIKE <pattern>); [startswith|endswith|contains](<text>, <text>); isnan(<number>)
        [CAST|TRY_CAST](<any> AS BOOLEAN); array_contains(<array>, <int>); arrays_overlap(<array>, <array>)
        [exists|forall](<array>, x -> x > <small>); map_contains_key(<map>, <text>)
        [luhn_check|is_valid_utf8](<text>); is_variant_null(try_parse_json(<json>))""",
    "date": """[CAST|TRY_CAST](<any> AS DATE); [date_add|date_sub|add_months](<moment>, <small>)
        last_day(<moment>); trunc(<moment>, ['year'|'MM'|'week'|'quarter'|'day']); next_day(<date>, 'Fri')
        make_date(2024, <small>, <small>); to_date(<text>[|, 'yyyy-MM-dd']); (<date> [+|-] <small>)
        try_to_date(<text>[|, 'yyyy-M-d'|, 'yy']); try_[add|subtract](<date>, <small>)""",
    "time": """[CAST|TRY_CAST](<any> AS [TIMESTAMP|TIMESTAMP_NTZ]); (<moment> [+|-] <interval>)
        date_trunc(['year'|'week'|'day'|'hour'|'millisecond'], <moment>); timestamp_[seconds|millis](<int>)
        timestampadd([MONTH|DAY|HOUR], <small>, <time>); [from|to]_utc_timestamp(<time>, 'Asia/Kolkata')
        [|try_]make_timestamp[|_ntz](2021, <small>, 7, <small>, 30, <decimal>); timestamp_seconds(<number>)
        convert_timezone(['CET'|'PST', 'UTC'], <time>); try_[add|subtract](<moment>, <interval>)
        (<moment> [+|-] make_interval(0, <small>, <small>, <small>)); to_timestamp_ltz(<text>)""",
    "interval": """(<moment> - <moment>); (<interval> [+|-] <interval>); (<interval> [*|/] <number>)
        make_ym_interval(<small>, <int>); make_dt_interval(<int>, <small>, <small>, <decimal>)
        abs(<interval>); try_[multiply|divide](<interval>, <number>)
        [CAST|TRY_CAST](<any> AS INTERVAL [YEAR|MONTH|DAY|HOUR TO MINUTE|SECOND])""",
    "array": """array(<int>, <int>); array_[union|intersect|except](<array>, <array>); concat(<array>, <array>)
        [array_distinct|array_compact|sort_array|array_sort|reverse](<array>); slice(<array>, <small>, <small>)
        array_[append|prepend|remove](<array>, <int>); sequence(<small>, <small>); map_values(<map>)
        transform(<array>, x -> x - <int>); filter(<array>, (x, n) -> x > n OR <flag>)
        array_repeat(<int>, <small>); zip_with(<array>, <array>, (x, y) -> nvl(x, y))
        array_insert(<array>, <small>, <int>)""",
    "map": """map(<text>, <int>, <text>, <int>); map_concat(<map>, <map>)
        map_filter(<map>, (k, v) -> v > <small>); transform_values(<map>, (k, v) -> v + length(k))""",
}
FOR_EVERY_KIND = """coalesce(<same>, <same>); if(<flag>, <same>, <same>); nullif(<same>, <same>)
    [greatest|least](<same>, <same>); CASE WHEN <flag> THEN <same> END"""


class Expression:
    """`constant` holds its values as literals, and `over_columns` reads them from `columns`."""

    def __init__(self, seed):
        self._random = Random(seed)
        self._values = []
        template = self._make("any", self._random.choice([1, 1, 2, 2, 3]))
        self.constant = re.sub(r"@(\d+)", lambda found: self._values[int(found[1])], template)
        self.over_columns = template.replace("@", f"v{seed}_")
        self.columns = {f"v{seed}_{i}": value for i, value in enumerate(self._values)}

    def _make(self, kind, depth):
        choice = self._random.choice
        kind = choice(KINDS.get(kind, [kind]))
        if depth == 0 or kind not in FORMS:
            self._values.append(choice(VALUES[kind].split()).replace("~", " "))
            return f"@{len(self._values) - 1}"
        forms = FOR_EVERY_KIND if self._random.random() < 0.1 else FORMS[kind]
        form = choice(re.split(r"; |\n\s*", forms)).replace("<same>", f"<{kind}>")
        form = re.sub(r"\[(.*?)\]", lambda found: choice(found[1].split("|")), form)
        return re.sub(
            r"<([a-z]+)>", lambda found: self._make(found[1], choice([0, depth - 1])), form
        )
