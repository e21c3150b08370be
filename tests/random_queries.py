"""Tables with awkward values and names, and seeded queries over them. `{obs}` and `{stations}` stand for the tables."""

OBS = """SELECT range::INT AS id,
    if(range % 7 = 0, NULL, range % 9)::SMALLINT AS station,
    if(range % 11 = 0, NULL,
       [0.1, -0.0, 0.0, 1e300, -2.5, 'nan'::DOUBLE, 7, 1e-300, 3.25][range % 9 + 1])::DOUBLE AS odd,
    if(range % 5 = 0, NULL, range * 37 % 101 / 4)::DOUBLE AS "T",
    (range % 10 / 10)::FLOAT AS t,
    (range * 13 % 50 / 10)::DECIMAL(5, 2) AS "sea.depth",
    ['argo', 'it''s', 'a"b', '', NULL, 'back\\slash', 'é%_', 't1.c0'][range % 8 + 1] AS "the ""name",
    if(range % 13 = 0, NULL, TIMESTAMP '2023-12-30 23:59:59.999999' + to_hours(range * 31)) AS time,
    range % 3 = 0 AS "select"
FROM range(120)"""
STATIONS = """SELECT if(range = 7, NULL, range % 6)::INT AS id, 'st' || range % 4 AS name, (range * 1.5)::DOUBLE AS lat
FROM range(8)"""

NAME = '"the ""name"'
NUMBERS = ["o.id", "o.station", 'o."T"', "o.t", 'o."sea.depth"']
KEYS = [*NUMBERS[1:], "o.odd", f"o.{NAME}", 'o."select"', "o.time"]
CONDITIONS = [
    "o.t = 0.1",
    "o.t > 0.30000001192092896e0",
    "o.odd = 0",
    "o.odd < 1",
    "o.odd >= 1e300",
    "o.odd <> 7",
    "o.odd = 'nan'",
    f"o.{NAME} = 'it''s'",
    f"o.{NAME} IN ('a\"b', '', 'back\\slash', NULL)",
    f"o.{NAME} LIKE '%\\%%' ESCAPE '\\'",
    f"o.{NAME} NOT IN ('argo', 't1.c0')",
    f"o.{NAME} > 'b'",
    "o.station IS NULL",
    "o.station IS DISTINCT FROM 3",
    "o.time >= '2024-02-29'",
    "o.time < TIMESTAMP '2024-01-01 06:59:59.999999'",
    "o.time BETWEEN DATE '2024-01-05' AND DATE '2024-04-01'",
    "month(o.time) = 2",
    'o."select"',
    "o.id < 0",
    "o.id % 2 = 1",
    "o.id > -5",
    'o."sea.depth" + 0.5 > o.t * 3',
    'o."T" / 2 <= o.station',
    f"regexp_matches(o.{NAME}, '^[a-i]')",
    "o.id IN (1, 2, 3, 5, 8, 13, 21, 34)",
    f"upper(o.{NAME}) COLLATE NOCASE = 'Argo'",
]
SCALARS = [
    'o."T" * 2 - o.t',
    "o.id // 7",
    "-o.station",
    'round(o."T" / 3, 2)',
    'o."sea.depth" * 1.5 + 2',
    "coalesce(o.station, -1)",
    f"o.{NAME} || '!'",
    f"length(o.{NAME})",
    f"substr(o.{NAME}, 2, 3)",
    "date_trunc('month', o.time)",
    "o.time + INTERVAL 90 MINUTE",
    "strftime(o.time, '%Y-%j')",
    "o.time::DATE",
    "o.time::TIMESTAMPTZ",
    "epoch_ms(o.time)",
    "o.id::HUGEINT * 1e20::HUGEINT",
    "1",
    "'x'",
    "NULL",
    "CASE WHEN o.station > 4 THEN 'far' WHEN o.station > 1 THEN 'near' END",
    f"TRY_CAST(o.{NAME} AS INT)",
    "[o.id, o.station]",
    "{'a': o.id, 'b c': o.t}",
    "list_transform([o.id], lambda x: x + o.station)",
    "greatest(o.t, 0.5)",
    "o.id::BIT",
    "o.time::TIME::TIMETZ",
    "date_bin(INTERVAL 7 DAY, o.time)",
    f"initcap(o.{NAME})",
    "o.id::UTINYINT",
    "nullif(o.station, 2)",
]
AGGREGATES = [
    "count(*)",
    "count({})",
    "count(DISTINCT {})",
    "sum({})",
    "avg({})",
    "min({})",
    "max({})",
    "stddev({})",
    "var_pop({})",
    "median({})",
    "quantile_cont({}, 0.25)",
    "quantile_disc({}, [0.1, 0.9])",
    "sum({}) FILTER (o.id % 2 = 0)",
    "list({} ORDER BY o.id DESC)",
    "max(o.odd)",
    "min(o.odd)",
    f"string_agg(o.{NAME}, '; ' ORDER BY o.id)",
    "arg_max({}, o.id)",
    'bool_or(o."select")',
    "max(o.time)",
    f"min(o.{NAME})",
]
WINDOWS = [
    "row_number() OVER (PARTITION BY {key} ORDER BY o.id)",
    "rank() OVER (ORDER BY {order})",
    "ntile(3) OVER (ORDER BY o.id)",
    "lag({number}, 2, -1) OVER (ORDER BY o.id)",
    "avg({number}) OVER (PARTITION BY {key})",
    "count(*) OVER ()",
    "sum({number}) OVER (ORDER BY o.id ROWS BETWEEN 2 PRECEDING AND 1 FOLLOWING EXCLUDE CURRENT ROW)",
    "count(*) OVER (ORDER BY o.time DESC RANGE BETWEEN INTERVAL 3 DAY PRECEDING AND CURRENT ROW)",
    "max({number}) OVER (ORDER BY o.station GROUPS 1 PRECEDING)",
    "last_value({number} IGNORE NULLS) OVER (ORDER BY o.id)",
]
SUBQUERIES = [
    "o.station IN (SELECT id FROM {stations} WHERE lat > 2)",
    "o.station NOT IN (SELECT id FROM {stations})",
    "o.station > ALL (SELECT id FROM {stations} WHERE lat < 5)",
    'o."T" > (SELECT avg(lat) FROM {stations})',
    "EXISTS (FROM {stations} s WHERE s.id = o.station AND s.lat < o.id)",
    "NOT EXISTS (FROM {stations} s WHERE s.id = o.station)",
    "(SELECT count(*) FROM {stations} s WHERE s.id < o.station) = 0",
    "o.id IN (SELECT s.id FROM {stations} s WHERE s.lat > o.t)",
    'o."T" = (SELECT max(p."T") FROM {obs} p WHERE p.station = o.station)',
]


class Queries:
    def __init__(self, rng):
        self.rng = rng
        self.pick = rng.choice

    def condition(self):
        one, other = self.pick(CONDITIONS), self.pick(CONDITIONS)
        return self.pick([one, one, "true", f"NOT ({one})", f"{one} AND {other}", f"({one} OR {other})"])

    def order(self):
        return f"{self.pick(KEYS)} {self.pick(['', 'DESC'])} {self.pick(['', 'NULLS FIRST', 'NULLS LAST'])}"

    def aggregates(self):
        return ", ".join(self.pick(AGGREGATES).format(self.pick(NUMBERS)) for _ in range(self.rng.randint(1, 3)))

    def rows(self):
        columns = f'o.id, {self.pick(SCALARS)} AS "T", {self.pick(SCALARS)} AS "a.b", {self.pick(KEYS)} AS c0'
        limit = self.pick(["", "LIMIT 7", "LIMIT 5 OFFSET 3", "LIMIT 0"])
        return f"SELECT {columns} FROM {{obs}} o WHERE {self.condition()} ORDER BY {self.order()}, o.id {limit}"

    def total(self):
        return f"SELECT {self.aggregates()} FROM {{obs}} o WHERE {self.condition()}"

    def grouped(self):
        keys = [self.pick(KEYS), self.pick(KEYS + SCALARS[:16])]
        grouping = self.pick(["{}, {}", "{}, {}", "ROLLUP ({}, {})"]).format(*keys)
        having = self.pick(["", "HAVING count(*) > 1", "HAVING max(o.id) < 100"])
        source = f"{{obs}} o WHERE {self.condition()}"
        return f"SELECT {', '.join(keys)}, {self.aggregates()} FROM {source} GROUP BY {grouping} {having} ORDER BY ALL"

    def joined(self):
        kind = self.pick(["", "LEFT", "RIGHT", "FULL"])
        other = self.pick(["{stations}", "(SELECT id, name, 1 AS lat FROM {stations} WHERE lat > 2)"])
        on = self.pick(["o.station = s.id", "o.station < s.id AND s.lat > 4", "o.station = s.id OR o.id = s.id"])
        where = self.pick(["true", "s.name <> 'st1'", self.condition()])
        return f"SELECT o.id, s.name, s.lat FROM {{obs}} o {kind} JOIN {other} s ON {on} WHERE {where} ORDER BY ALL"

    def self_joined(self):
        join = self.pick(
            ["JOIN {obs} p ON p.id = o.id + 1", "JOIN {obs} p ON p.odd = o.odd", "ASOF JOIN {obs} p ON o.time > p.time"]
        )
        return (
            f'SELECT {self.aggregates().replace("ORDER BY o.id", "ORDER BY o.id, 1 + p.id")}, sum(p."T") '
            f"FROM {{obs}} o {join} WHERE {self.condition()}"
        )

    def windowed(self):
        window = self.pick(WINDOWS).format(key=self.pick(KEYS), order=self.order(), number=self.pick(NUMBERS))
        return (
            f"SELECT o.id, {window} AS w FROM {{obs}} o WHERE {self.condition()} "
            f"{self.pick(['', 'QUALIFY w > 1'])} ORDER BY o.id"
        )

    def combined(self):
        key, operation = (
            self.pick(KEYS),
            self.pick(["UNION", "UNION ALL", "EXCEPT", "INTERSECT", "EXCEPT ALL", "INTERSECT ALL"]),
        )
        parts = [f"SELECT {key} AS k FROM {{obs}} o WHERE {self.condition()}" for _ in range(2)]
        return f"{parts[0]} {operation} {parts[1]} ORDER BY k"

    def distinct(self):
        key = self.pick(KEYS)
        return self.pick([
            f"SELECT DISTINCT {key}, o.station FROM {{obs}} o WHERE {self.condition()} ORDER BY ALL",
            f"SELECT DISTINCT ON ({key}) o.id FROM {{obs}} o ORDER BY {key}, o.id DESC",
        ])  # fmt: skip

    def nested(self):
        test = self.pick(SUBQUERIES)
        return self.pick([
            f"SELECT o.id FROM {{obs}} o WHERE {test} AND {self.condition()} ORDER BY o.id",
            f"SELECT o.id, {test} FROM {{obs}} o ORDER BY o.id LIMIT 30",
            f"SELECT count(*), 'count(*)' FROM ({self.grouped()})",
            f"SELECT 1 FROM ({self.total()})",
            f"FROM ({self.rows()}) WHERE id % 2 = 0",
            f"WITH w AS ({self.rows()}) SELECT a.id, b.c0 FROM w a LEFT JOIN w b ON a.id = b.id + 1 ORDER BY 1",
            f"WITH w AS (FROM {{obs}} o WHERE {self.condition()}) SELECT {self.aggregates()} FROM w o",
            "WITH RECURSIVE r(n) AS (SELECT 0 UNION SELECT s.id + 1 FROM r JOIN {stations} s ON s.id = n) FROM "
            "r ORDER BY n",
        ])  # fmt: skip

    def __call__(self):
        kinds = [self.rows, self.total, self.grouped, self.joined, self.self_joined, self.windowed, self.combined]
        return self.pick([*kinds, self.distinct, self.nested, self.nested])()


def over(sql, obs, stations):
    return sql.replace("{obs}", obs).replace("{stations}", stations)
