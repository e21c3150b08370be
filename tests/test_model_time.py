"""MODEL_TIMESTAMP, the type of times in calendars with dates that the real one lacks."""

import json
import random

import cftime
import pytest

from beacon_cli import literal

TIMES = ["2000-02-29 12:00:00", "2000-02-30 00:00:00", "2000-02-30 18:30:05.25", "2000-03-01 00:00:00"]
TABLE = f"CREATE TABLE m AS SELECT unnest({TIMES})::MODEL_TIMESTAMP AS t;"


def test_text_and_real_dates_are_normalised(query):
    casts = {
        "'2000-2-30'": "2000-02-30 00:00:00",
        "' 2000-02-30T06:00 '": "2000-02-30 06:00:00",
        "'1-01-01 00:00:00.500Z'": "0001-01-01 00:00:00.5",
        "DATE '2000-12-31'": "2000-12-31 00:00:00",
        "TIMESTAMP '2000-01-01 01:02:03'": "2000-01-01 01:02:03",
        "TIMESTAMP_NS '2000-01-01 01:02:03.25'": "2000-01-01 01:02:03.25",
        "TIMESTAMPTZ '2000-01-01 01:00:00+01'": "2000-01-01 00:00:00",
        "NULL": None,
    }
    assert query.each(f"SELECT CAST({value} AS MODEL_TIMESTAMP)" for value in casts) == [[(t,)] for t in casts.values()]


def test_other_text_is_refused(query):
    texts = ["", "2000", "2000-02-31", "2000-13-01", "10000-01-01", "2000-01-01 25:00", "2000-01-01 01:00:00+01"]
    assert query.column(f"SELECT TRY_CAST(unnest({texts}) AS MODEL_TIMESTAMP)") == [None] * len(texts)
    assert "'soon' is not a MODEL_TIMESTAMP" in query.error(f"{TABLE} FROM m WHERE t > 'soon'")


@pytest.mark.parametrize(
    ("condition", "rows"),
    [
        ("t = '2000-02-30'", [1]),
        ("t > '2000-2-30T00:00'", [2, 3]),
        ("t BETWEEN '2000-02-30' AND DATE '2000-03-01'", [1, 2, 3]),
        ("t IN ('2000-02-30', TIMESTAMP '2000-02-29 12:00:00')", [0, 1]),
        ("t < TIMESTAMP '2000-03-01'", [0, 1, 2]),
        ("date_trunc('day', t) = '2000-02-30'", [1, 2]),
        ("date_trunc('month', t) < DATE '2000-03-01'", [0, 1, 2]),
        ("TRY_CAST(t AS DATE) = DATE '2000-02-29'", [0]),
        ("TRY_CAST(t AS TIMESTAMP) > TIMESTAMP '2000-01-01'", [0, 3]),
        ("t::VARCHAR LIKE '%-30 %'", [1, 2]),
        ("t IN (SELECT DATE '2000-03-01')", [3]),
    ],
)
def test_comparisons(query, condition, rows):
    assert query.column(f"{TABLE} FROM m WHERE {condition} ORDER BY t") == [TIMES[row] for row in rows]


def test_real_column_compared_with_a_model_time(query):
    sql = """CREATE TABLE r AS SELECT DATE '2000-02-29' AS d;
        SELECT d < '2000-02-29 12:00'::MODEL_TIMESTAMP, d = '2000-02-30'::MODEL_TIMESTAMP FROM r"""
    assert query.tuples(sql) == [(True, False)]


def test_aggregates_keep_the_type(query):
    sql = "SELECT date_trunc('month', t) AS month, min(t), max(t), median(t) FROM m GROUP BY ALL ORDER BY month DESC"
    rows, types, summary = query.results(f"{TABLE} {sql}; DESCRIBE {sql}; SUMMARIZE m")
    assert tuple(rows[1].values()) == ("2000-02-01 00:00:00", TIMES[0], TIMES[2], TIMES[1])
    assert {row["column_type"] for row in types} == {"MODEL_TIMESTAMP"}
    assert summary[0]["max"] == TIMES[3]


@pytest.mark.parametrize("calendar", ["360_day", "all_leap"])
def test_parts_and_order_agree_with_cftime(query, calendar):
    generator = random.Random(1)
    seconds = [generator.randrange(200_000_000_000) for _ in range(500)]
    dates = list(cftime.num2date(seconds, "seconds since 0001-01-01", calendar))
    rows = query.tuples(
        f"""SELECT year(t), quarter(t), month(t), extract(day FROM t), hour(t), date_part('minute', t), second(t),
        date_trunc('quarter', t), date_trunc('hour', t), strftime(t, '%d/%m/%Y %H.%M.%S')
        FROM (SELECT unnest([{", ".join(literal(date.isoformat()) for date in dates)}])::MODEL_TIMESTAMP AS t)
        ORDER BY t"""
    )
    assert rows == [
        (
            *(date.year, (date.month + 2) // 3, date.month, date.day, date.hour, date.minute, date.second),
            f"{date.year:04}-{(date.month - 1) // 3 * 3 + 1:02}-01 00:00:00",
            str(date.replace(minute=0, second=0)),
            date.strftime("%d/%m/%Y %H.%M.%S"),
        )
        for date in sorted(dates)
    ]


@pytest.mark.parametrize(
    "expression",
    [
        "t::TIMESTAMP",
        "t::DATE",
        "t + INTERVAL 1 DAY",
        "t - t",
        "t = 5",
        "avg(t)",
        "epoch(t)",
        "dayofyear(t)",
        "extract(dow FROM t)",
        "date_part(CASE WHEN day(t) > 0 THEN 'week' END, t)",
        "date_trunc('week', t)",
        "date_diff('day', t, t)",
        "date_bin(INTERVAL 1 DAY, t)",
        "strftime(t, '%j')",
    ],
)
def test_what_needs_the_calendar_is_an_error(query, expression):
    query.error(f"{TABLE} SELECT {expression} FROM m")


def test_prints_and_exports_as_text(query):
    select = "SELECT t, [t] AS list FROM m"
    expected = [{"t": time, "list": [time]} for time in TIMES]
    copies = "".join(f"COPY ({select}) TO 'out.{kind}';" for kind in ["json", "parquet"])
    assert query(f"{TABLE} {copies} COPY m TO 'out.csv'; {select}") == expected
    assert query(f"{TABLE} SELECT to_json(t) AS t, to_json([t]) AS list FROM m") == expected
    assert list(map(json.loads, (query.root / "out.json").read_text().splitlines())) == expected
    assert (query.root / "out.csv").read_text().splitlines() == ["t", *TIMES]
    assert query("FROM 'out.parquet'") == expected
    assert query.types("FROM 'out.parquet'") == {"t": "VARCHAR", "list": "VARCHAR[]"}
