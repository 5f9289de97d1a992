"""Seeded queries over small tables of edge values. Each has only one right answer."""

import itertools
import random
import re
from dataclasses import dataclass

# Each column's family, its type in the even and in the odd tables, and its values besides NULL.
# Sums of the floating-point values are exact, so the order of adding does not matter.
COLUMNS = {
    "k": ("int", "INT", "BIGINT", "0; 1; 1; 2; 2; 3; -1"),
    "n": ("int", "BIGINT", "INT", "1; 2; 5; -3; 100; 16777217"),
    "m": ("decimal", "DECIMAL(6,2)", "DECIMAL(22,3)", "0; 1; 1.5; -0.25; 2; 999.99"),
    "d": ("real", "DOUBLE", "FLOAT", "'0.0'; '-0.0'; 'NaN'; 1; 1.5; -2; 'Infinity'; 2"),
    "s": ("text", "STRING", "STRING", "'a'; 'A'; 'a '; ''; 'b'; 'é'; 'ab'"),
    "g": ("digits", "STRING", "STRING", "'1'; '01'; '2'; ' 3'; '-1'"),
    "b": ("flag", "BOOLEAN", "BOOLEAN", "true; false"),
    "t": ("time", "DATE", "TIMESTAMP", "'2024-02-29'; '2024-03-01'; '2024-03-01 12:00'; '1969-12-31'"),
    "a": ("array", "ARRAY<INT>", "ARRAY<BIGINT>", "array(); array(1); array(1, NULL); array(1, 2); array(NULL); array(2, 2, 0)"),
    "r": ("struct", *["STRUCT<x: INT, y: STRING>"] * 2, "(1, 'a'); (1, NULL); (NULL, 'a'); (NULL, NULL); (2, 'A')"),
}  # fmt: skip
ROW_COUNTS = {"t0": 12, "t1": 9, "t2": 5, "t3": 1, "t4": 0}
NUMBERS = ["int", "decimal", "real"]
FAMILIES = ["int", *NUMBERS, "text", "flag", "time", "array", "struct", "digits"]

LITERALS = {
    "int": "0; 1; 2; -1; 5L",
    "decimal": "1.5; 1.00; 0.0; -0.25",
    "real": "0.0D; -0.0D; double('NaN'); 1.5F; 1D",
    "text": "'a'; 'A'; ''; 'a '; 'b'",
    "digits": "'1'; '2'",
    "flag": "true; false",
    "time": "DATE '2024-03-01'; TIMESTAMP '2024-03-01 06:00:00'; DATE '2024-02-29'",
    "array": "array(1); array(1, NULL); array(1, 2)",
    "struct": "named_struct('x', 1, 'y', 'a'); named_struct('x', 1, 'y', string(NULL))",
}
# <family> is a value of that family. None of these can fail.
VALUES = {
    "int": "(<int> + 1); (<int> % 2); coalesce(<int>, 0); length(<text>); size(<array>); <struct>.x; if(<flag>, <int>, NULL)",
    "decimal": "(<decimal> + <int>); coalesce(<decimal>, 0); (- <decimal>)",
    "real": "(- <real>); (<real> * 2); coalesce(<real>, 0D)",
    "text": "upper(<text>); coalesce(<text>, 'none'); <struct>.y; concat(<text>, <text>); string(<int>)",
    "digits": "trim(<digits>)",
    "flag": "(<int> > 1); (<text> IS NULL); (NOT <flag>)",
    "time": "date(<time>); timestamp(<time>)",
    "array": "array(<int>); array(<int>, <int>)",
    "struct": "named_struct('x', int(<int> % 3), 'y', <text>)",
}  # fmt: skip
# <same> is a value of the result's family, and [a|b] is one of these.
AGGREGATES = {
    "int": """count(*); count(<any>); count(DISTINCT <any>); count(DISTINCT <any>, <any>); count_if(<flag>)
        sum([|DISTINCT ]<int>); try_sum(<int>); bit_[or|and|xor](<int>); regr_count(<int>, <real>)
        size(collect_[set|list](<exact>)); approx_count_distinct(<exact>); percentile_approx(<int>, [0.5|0.3|1.0])""",
    "decimal": "[sum|avg|try_sum|try_avg]([|DISTINCT ]<decimal>); regr_avgx(<int>, <decimal>)",
    "real": """[sum|avg]([|DISTINCT ]<real>); round([avg|median|try_avg](<int>), 6); percentile(<number>, [0.25|0.5|1.0])
        percentile_[cont|disc]([0.25|0.5|0.75]) WITHIN GROUP (ORDER BY <number>[| DESC])
        round([stddev|stddev_pop|var_samp|var_pop|skewness|kurtosis](<small>), 5)
        round([covar_pop|covar_samp|regr_slope|regr_intercept|regr_r2|regr_sxx|regr_sxy|regr_syy|regr_avgy](<small>, <small>), 5)""",
    "flag": "[bool_and|bool_or|every|some](<flag>)",
    "array": "sort_array(collect_[list|set](<int>)); sort_array(array_agg(DISTINCT <int>))",
}  # fmt: skip
ANY_AGGREGATE = (
    "[min|max](<same>); [min|max](<same>); mode() WITHIN GROUP (ORDER BY <same>[| DESC])"
)
JOINS = ["JOIN", "LEFT JOIN", "RIGHT JOIN", "FULL JOIN", "LEFT SEMI JOIN", "LEFT ANTI JOIN"]
DIRECTIONS = ["", " DESC", " NULLS LAST", " DESC NULLS FIRST"]


def table_columns(name):
    return {column: kinds[int(name[1]) % 2] for column, (_, *kinds, _) in COLUMNS.items()}


def table_rows(name):
    """Each as the text of a row of VALUES. The last of several repeats the first."""
    dice = random.Random(name)

    def value(column, kind):
        return f"CAST({dice.choice([*COLUMNS[column][3].split('; '), 'NULL'])} AS {kind})"

    rows = [
        f"({', '.join(itertools.starmap(value, table_columns(name).items()))})"
        for _ in range(ROW_COUNTS[name])
    ]
    return rows[:-1] + rows[:1]


def view_query(name):
    rows = ", ".join(table_rows(name) or table_rows("t0"))
    values = f"SELECT * FROM VALUES {rows} AS v({', '.join(COLUMNS)})"
    return values if ROW_COUNTS[name] else f"{values} WHERE false"


def table_statements(name, table_format):
    """The same rows in partitions and in small files, so that there is much to prune."""
    columns = ", ".join(map(" ".join, table_columns(name).items()))
    layout = {"t0": "PARTITIONED BY (k)", "t1": "PARTITIONED BY (g)"}.get(name, "")
    yield f"CREATE TABLE {name} ({columns}) USING {table_format} {layout}"
    for rows in itertools.batched(table_rows(name), 6 if layout else 2):
        yield f"INSERT INTO {name} VALUES {', '.join(rows)}"


@dataclass(frozen=True)
class Column:
    sql: str
    family: str

    @property
    def name(self):
        return self.sql.rpartition(".")[2]


def listed(columns):
    return ", ".join(column.sql for column in columns)


class Query:
    """Spark 4.1 lacks QUALIFY, so `for_spark` says the same with a subquery."""

    def __init__(self, seed, for_spark=False):
        self.dice = random.Random(seed)
        self.for_spark = for_spark
        self.numbers = itertools.count()
        self.common = {}
        definitions = []
        while self.chance(0.15):
            name, (text, columns) = self.name("w"), self.query(0)
            definitions.append(f"{name} AS ({text})")
            self.common[name] = columns
        recursive = self.chance(0.03)
        if recursive:
            definitions.append(self.recursion())
        self.text, columns = self.query(self.pick([1, 1, 2]), may_sort=False)
        self.ordered = self.chance(0.25)
        if self.ordered:
            self.text += self.order(columns) + (self.limit() if self.chance(0.5) else "")
        if definitions:
            self.text = f"WITH {'RECURSIVE ' * recursive}{', '.join(definitions)} {self.text}"

    def chance(self, share):
        return self.dice.random() < share

    def pick(self, choices):
        if isinstance(choices, str):
            choices = re.split(r"; |\n +", choices)
        return self.dice.choice(choices)

    def some(self, choices, most):
        return self.dice.sample(choices, self.dice.randint(1, min(most, len(choices))))

    def name(self, prefix):
        return f"{prefix}{next(self.numbers)}"

    def fill(self, template, scope, same=None):
        def value(found):
            if found[1] == "small":
                return (
                    f"({self.value(scope, 'int')} % 7)"
                    if self.chance(0.8)
                    else self.value(scope, "real")
                )
            families = {
                "any": FAMILIES,
                "exact": [family for family in FAMILIES if family != "real"],
                "number": NUMBERS,
                "same": [same],
            }
            return self.value(scope, self.pick(families.get(found[1], [found[1]])))

        template = re.sub(r"\[(.*?)\]", lambda found: self.pick(found[1].split("|")), template)
        return re.sub(r"<([a-z]+)>", value, template)

    def value(self, scope, family):
        columns = [column.sql for column in scope if column.family == family]
        if self.chance(0.12 if columns else 0.4):
            return self.fill(self.pick(VALUES[family]), scope)
        return self.pick(columns or LITERALS[family])

    def expression(self, scope):
        family = self.pick(scope).family
        return Column(self.value(scope, family), family)

    def comparable(self, family):
        if family == "digits":
            return self.pick(["digits", "int"])
        return self.pick(NUMBERS) if family in NUMBERS and self.chance(0.3) else family

    def match(self, left, right, operators="=; =; =; =; <=>; <; >=; <>"):
        shared = [one for one in left if any(one.family == other.family for other in right)]
        one = self.pick(shared or left)
        return f"{one.sql} {self.pick(operators)} {self.value(right, self.comparable(one.family))}"

    def test(self, scope):
        value = self.expression(scope)
        one, other = (self.pick(LITERALS[self.comparable(value.family)]) for _ in range(2))
        forms = f"""{value.sql} [=|<>|<|<=|>|>=|<=>] {one}; {value.sql} [=|<|>] {one}; {value.sql} IS [|NOT ]NULL
            {value.sql} [|NOT ]IN ({one}, [{other}|NULL]); {value.sql} [|NOT ]BETWEEN {one} AND {other}
            {value.sql} IS DISTINCT FROM {one}; <text> [|NOT ]LIKE 'a%'; {self.match(scope, scope)}"""
        return self.fill(self.pick(forms), scope)

    def condition(self, scope, depth=0):
        if self.chance(0.3):
            both = f"{self.condition(scope, depth)} {self.pick('AND; OR')} {self.condition(scope)}"
            return f"{self.pick(['', '', 'NOT '])}({both})"
        return self.subquery_test(scope, depth) if depth and self.chance(0.6) else self.test(scope)

    def correlated(self, outer, depth):
        """A FROM clause, with a WHERE that may read the outer row."""
        source, scope = self.table(depth - 1)
        tests = [self.match(scope, outer) for _ in range(self.pick([0, 1, 1, 1, 2]))]
        tests += [self.condition(scope, depth - 1)] if self.chance(0.3) else []
        where = f" WHERE {self.pick([' AND '] * 4 + [' OR ']).join(tests)}" if tests else ""
        return f"FROM {source}{where}", scope

    def subquery_test(self, outer, depth):
        if self.chance(0.2):
            scalar = self.scalar(outer, depth)
            return self.match([scalar], outer)
        source, scope = self.correlated(outer, depth)
        negation = self.pick(["", "NOT "])
        if self.chance(0.35):
            tail = self.pick(["", "", "", " LIMIT 1", " HAVING count(*) > 1"])
            return f"{negation}EXISTS (SELECT 1 {source}{tail})"
        values = [self.expression(outer) for _ in range(self.pick([1, 1, 2]))]
        items = ", ".join(self.value(scope, self.comparable(value.family)) for value in values)
        if len(values) == 1 and self.chance(0.15):
            items = self.aggregate(scope, values[0].family).sql
        return f"({listed(values)}) {negation}IN (SELECT {items} {source})"

    def scalar(self, outer, depth):
        source, scope = self.correlated(outer, depth)
        if self.chance(0.25):
            item = self.expression(scope)
            tail = " ORDER BY 1 DESC LIMIT 1" if self.chance(0.7) else ""
            return Column(f"(SELECT {item.sql} {source}{tail})", item.family)
        item = self.aggregate(scope, self.pick(["int", None]))
        text = (
            f"coalesce({item.sql}, 7) + 1"
            if item.family == "int" and self.chance(0.3)
            else item.sql
        )
        tail = self.pick(["", "", "", " HAVING count(*) < 2", " HAVING count(*) > 0"])
        return Column(f"(SELECT {text} {source}{tail})", item.family)

    def aggregate(self, scope, family=None):
        family = family or self.pick(scope).family
        if family in AGGREGATES and self.chance(0.8):
            template = self.pick(AGGREGATES[family])
        elif family == "text" and self.chance(0.4):
            key = self.value(scope, "text")
            template = f"[listagg|string_agg]([|DISTINCT ]{key}[|, '-']) WITHIN GROUP (ORDER BY {key}[| DESC])"
        else:
            template = self.pick(ANY_AGGREGATE)
        text = self.fill(template, scope, family)
        if self.chance(0.15) and not re.match("round|size|sort_array", text):
            text += f" FILTER (WHERE {self.test(scope)})"
        return Column(text, family)

    def aliased(self, text, columns):
        alias = self.name("x")
        return f"{text} {alias}", [Column(f"{alias}.{one.name}", one.family) for one in columns]

    def table(self, depth):
        if depth > 0 and self.chance(0.35):
            text, columns = self.query(depth - 1)
            return self.aliased(f"({text})", columns)
        if self.common and self.chance(0.7):
            return self.aliased(*self.pick(list(self.common.items())))
        name = self.dice.choices(list(ROW_COUNTS), [8, 8, 5, 1, 1])[0]
        return self.aliased(name, [Column(name, kind[0]) for name, kind in COLUMNS.items()])

    def join(self, source, left, depth):
        other, right = self.table(depth)
        kind = self.pick(JOINS)
        both = left + ([] if "SEMI" in kind or "ANTI" in kind else right)
        names = [column.name for column in left]
        shared = [column for column in right if names.count(column.name) == 1]
        if shared and self.chance(0.25) and " JOIN " not in source:
            keys = [Column(key.name, key.family) for key in self.some(shared, 2)]
            return f"{source} {kind} {other} USING ({listed(keys)})", both + keys * 3
        on = self.match(left, right)
        if self.chance(0.4):
            more = self.pick([self.match(left, right), self.test(left), self.test(right)])
            on += f" {self.pick('AND; AND; OR')} {more}"
        return f"{source} {kind} {other} ON {on}", both

    def source(self, depth):
        source, scope = self.table(depth)
        for _ in range(self.pick([0, 0, 1, 1, 2]) if depth else self.chance(0.15)):
            source, scope = self.join(source, scope, depth - 1)
        # A second table would make the bare key of USING ambiguous.
        if source.count(" JOIN ") > 1 or depth:
            scope = [one for one in scope if "." in one.sql or source.endswith(f"({one.sql})")]
        if depth and self.chance(0.06):
            inner, columns = self.correlated(scope, 1)
            item = self.aggregate(columns) if self.chance(0.5) else self.expression(columns)
            name = self.name("c")
            text, added = self.aliased(
                f"(SELECT {item.sql} AS {name} {inner})", [Column(name, item.family)]
            )
            return f"{source} {self.pick('JOIN; LEFT JOIN')} LATERAL {text}", scope + added * 3
        if self.chance(0.1):
            generator = self.pick("explode; posexplode; explode_outer")
            added = [Column(self.name("e"), "int") for _ in range(1 + generator.startswith("pos"))]
            view = f"{self.pick(['', 'OUTER '])}{generator}({self.value(scope, 'array')})"
            return (
                f"{source} LATERAL VIEW {view} {self.name('v')} AS {listed(added)}",
                scope + added * 3,
            )
        return source, scope

    def named(self, items):
        columns = [Column(self.name("c"), item.family) for item in items]
        pairs = zip(items, columns, strict=True)
        return ", ".join(f"{item.sql} AS {column.sql}" for item, column in pairs), columns

    def plain(self, source, scope, depth):
        items = [self.expression(scope) for _ in range(self.dice.randint(1, 4))]
        if depth and self.chance(0.3):
            is_test = self.chance(0.4)
            items.append(
                Column(self.subquery_test(scope, depth), "flag")
                if is_test
                else self.scalar(scope, depth)
            )
        text, columns = self.named(items)
        return f"SELECT {'DISTINCT ' * self.chance(0.25)}{text} {source}", columns

    def grouped(self, source, scope, _depth):
        keys = list(dict.fromkeys(self.some(scope, 3)))[: self.pick([0, 1, 1, 2, 3])]
        items = keys + [self.aggregate(scope) for _ in range(self.dice.randint(1, 3))]
        positions = ", ".join(str(i + 1) for i in range(len(keys)))
        by = self.pick([listed(keys), listed(keys), positions, "ALL"]) if keys else ""
        if keys and self.chance(0.35):
            sets = f"GROUPING SETS (({listed(keys)}), ({keys[-1].sql}), {self.pick(['()', keys[0].sql])})"
            by = self.pick([f"ROLLUP ({listed(keys)})", f"CUBE ({listed(keys)})", sets])
            items.append(
                Column(self.pick(["grouping_id()", f"int(grouping({keys[0].sql}))"]), "int")
            )
        text, columns = self.named(items)
        having = ""
        if self.chance(0.3):
            having = f" HAVING {self.test(self.pick([columns, [*keys, self.aggregate(scope)]]))}"
        return f"SELECT {text} {source}{f' GROUP BY {by}' * bool(by)}{having}", columns

    def frame(self, kind, offsets):
        bounds = [
            "UNBOUNDED PRECEDING",
            *(f"{offset} PRECEDING" for offset in reversed(offsets)),
            "CURRENT ROW",
            *(f"{offset} FOLLOWING" for offset in offsets),
            "UNBOUNDED FOLLOWING",
        ]
        start = self.dice.randrange(len(bounds) - 1)
        return f" {kind} BETWEEN {bounds[start]} AND {self.pick(bounds[max(start, 1) :])}"

    def windowed(self, source, scope, _depth):
        """Where a row's place matters, all that is read is in the order, so that ties are alike."""
        scope = list(dict.fromkeys(self.some(scope, 4)))
        partition = f"PARTITION BY {self.expression(scope).sql}" if self.chance(0.6) else ""
        value = self.pick(scope)
        if self.chance(0.5):
            window = partition + self.order(scope)
            frame = self.frame("ROWS", [1, 2])
            call = self.pick(f"""row_number(); ntile([2|3]); [lag|lead]({value.sql}[|, 2|, -1|, 0])
                [lag|lead]({value.sql}, 1, {value.sql}); [lag|lead]({value.sql}[|, 2]) IGNORE NULLS
                [first|last|first_value|last_value]({value.sql})[| IGNORE NULLS]
                nth_value({value.sql}, 2)[| IGNORE NULLS]; aggregate; aggregate; aggregate""")
        else:
            window = partition + self.order([value])
            days = (
                ["INTERVAL 1 DAY", "INTERVAL 36 HOURS"]
                if self.chance(0.7)
                else ["INTERVAL 1 MONTH"]
            )
            offsets = {"int": [1, 2], "decimal": [0.5, 1], "real": [0.5, 1], "time": days}
            frame = self.frame("RANGE", offsets.get(value.family, []))
            call = self.pick(
                "rank(); dense_rank(); percent_rank(); cume_dist(); aggregate; aggregate; aggregate; aggregate"
            )
        family = (
            "real"
            if re.match("percent|cume", call)
            else value.family
            if value.sql in call
            else "int"
        )
        if call == "aggregate":
            family = self.pick(["int", value.family])
            templates = {
                "int": "count([*|<any>]); sum(<int>)",
                "decimal": "[sum|avg](<decimal>)",
                "real": "[sum|avg](<real>)",
            }
            call = self.pick(templates.get(family, "[min|max](<same>)") + "; [min|max](<same>)")
        if re.match(r"count|sum|\[sum|\[min|\[first|nth", call) and self.chance(0.8):
            window += frame
        call = Column(f"{self.fill(call, scope, family)} OVER ({window})", family)
        text, columns = self.named([*scope, call])
        if not self.chance(0.25):
            return f"SELECT {text} {source}", columns
        test = self.test(columns[-1:] * 2 + columns[:1])
        if self.for_spark:
            return f"SELECT * FROM (SELECT {text} {source}) WHERE {test}", columns
        return f"SELECT {text} {source} QUALIFY {test}", columns

    def pivoted(self, source, scope, _depth):
        text, columns = self.named([self.pick(scope) for _ in range(3)])
        key, column, value = columns
        family = "int" if value.family in NUMBERS and self.chance(0.3) else value.family
        call = (
            f"count({value.sql})"
            if family != value.family or family == "int"
            else f"max({value.sql})"
        )
        labels = [
            Column(literal, family) for literal in self.some(LITERALS[column.family].split("; "), 2)
        ]
        values, added = self.named(labels)
        pivot = f"PIVOT ({call} FOR {column.sql} IN ({values}))"
        return f"SELECT * FROM (SELECT {text} {source}) {pivot}", [key, *added]

    def unpivoted(self, source, scope, _depth):
        value = self.expression(scope)
        other = Column(self.value(scope, value.family), value.family)
        text, (key, *values) = self.named([self.pick(scope), value, other])
        added = [Column(self.name("c"), "text"), Column(self.name("c"), value.family)]
        unpivot = f"UNPIVOT {self.pick(['', 'INCLUDE NULLS '])}({added[1].sql} FOR {added[0].sql} IN ({listed(values)}))"
        return f"SELECT * FROM (SELECT {text} {source}) {unpivot}", [key, *added]

    def select(self, depth):
        source, scope = self.source(depth)
        where = f" WHERE {self.condition(scope, depth)}" if self.chance(0.45) else ""
        shapes = [self.plain, self.grouped, self.windowed, self.pivoted, self.unpivoted]
        return self.dice.choices(shapes, [16, 12, 10, 1, 1])[0](
            f"FROM {source}{where}", scope, depth
        )

    def combined(self, depth):
        text, columns = self.select(max(depth - 1, 0))
        text, columns = f"({text})", list(columns)
        for _ in range(self.pick([1, 1, 1, 2])):
            source, scope = self.table(0)
            items = []
            for i, column in enumerate(columns):
                family = self.comparable(column.family)
                items.append(self.value(scope, family))
                widest = (
                    max(family, column.family, key=["digits", *NUMBERS, family].index)
                    if family != column.family
                    else family
                )
                columns[i] = Column(column.sql, widest)
            where = f" WHERE {self.test(scope)}" if self.chance(0.3) else ""
            operation = self.pick("UNION; INTERSECT; EXCEPT") + self.pick(["", " ALL"])
            if operation.endswith("T ALL"):  # Spark fails at these if a column is there twice.
                items = [f"{item} AS u{i}" for i, item in enumerate(items)]
            text += f" {operation} SELECT {', '.join(items)} FROM {source}{where}"
        return text, columns

    def recursion(self):
        name, (source, scope), (other, more) = self.name("w"), self.table(0), self.table(0)
        columns = [Column(self.name("c"), "int"), Column(self.name("c"), "int")]
        value, level = (column.sql for column in columns)
        first = f"SELECT bigint({self.value(scope, 'int')}), 0 FROM {source}"
        step = f"SELECT bigint({self.value(more, 'int')}), {level} + 1 FROM {name} JOIN {other}"
        on = f"{value} = {self.value(more, 'int')} AND {level} < {self.pick([1, 2])}"
        self.common = {name: columns}
        return f"{name}({value}, {level}) AS ({first} UNION ALL {step} ON {on})"

    def order(self, columns):
        keys = self.dice.sample(columns, len(columns))
        return " ORDER BY " + ", ".join(key.sql + self.pick(DIRECTIONS) for key in keys)

    def limit(self):
        return self.pick([" LIMIT 3", " LIMIT 1", " LIMIT 4 OFFSET 2", " OFFSET 1"])

    def query(self, depth, may_sort=True):
        text, columns = self.combined(depth) if self.chance(0.17) else self.select(depth)
        if may_sort and self.chance(0.15):
            text += self.order(columns) + self.limit()
        return text, columns
