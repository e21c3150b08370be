"""DuckDB's SQL as we set it up, and what the original Beacon's queries need besides."""

import json

import pytest

from beacon_cli import Query

AT = "TIMESTAMP '2024-03-05 14:07:09.123456'"

# Expected values are those of the original engine (beacondb 2.0.2), in DuckDB's way of printing.
ORIGINAL_ANSWERS = {
    f"date_bin(INTERVAL '7 days', {AT})": "2024-02-29 00:00:00",
    f"date_bin('15 minutes', {AT})": "2024-03-05 14:00:00",
    f"date_bin(INTERVAL '5 months', {AT})": "2024-03-01 00:00:00",
    f"date_bin(INTERVAL '1 month', {AT}, TIMESTAMP '2001-01-31 06:00:00')": "2024-02-29 06:00:00",
    f"date_bin(INTERVAL '1 month', {AT}, TIMESTAMP '2001-01-10 06:00:00')": "2024-02-10 06:00:00",
    "date_bin(INTERVAL '7 days', TIMESTAMP '1960-01-01 01:00:00')": "1959-12-31 00:00:00",
    f"date_bin(INTERVAL '1 day', {AT}, '2001-01-01T03:00:00')": "2024-03-05 03:00:00",
    "date_bin(INTERVAL '1 day', DATE '2024-03-05')": "2024-03-05 00:00:00",
    "to_timestamp('2024-01-01T01:00:00+01:00')": "2024-01-01 00:00:00",
    "to_timestamp('2024-01-01')": "2024-01-01 00:00:00",
    "to_timestamp('03/05/2024 10:00', '%Y', '%d/%m/%Y %H:%M')": "2024-05-03 10:00:00",
    "to_timestamp('2024-01-01 01:00:00.5 +0100', '%Y-%m-%d %H:%M:%S%.f %z')": "2024-01-01 00:00:00.5",
    "to_timestamp_seconds(100.7)": "1970-01-01 00:01:40",
    "to_timestamp_seconds('2024-01-01 00:00:01.9')": "2024-01-01 00:00:01",
    "to_timestamp_millis(1500)": "1970-01-01 00:00:01.5",
    "to_timestamp_millis('2024-01-01 00:00:01.9999')": "2024-01-01 00:00:01.999",
    "to_timestamp_micros(1500)": "1970-01-01 00:00:00.0015",
    "to_timestamp_nanos(1500)": "1970-01-01 00:00:00.0000015",
    "to_timestamp_nanos('2024-01-01 00:00:01.123456789')": "2024-01-01 00:00:01.123456789",
    "from_unixtime(100)": "1970-01-01 00:01:40",
    f"to_unixtime({AT})": 1709647629,
    "to_unixtime('1969-12-31 23:59:59.5')": 0,
    "to_unixtime('2020-09-08T12:00:00+01:00')": 1599562800,
    "to_unixtime('01-14-2023', '%m-%d-%Y')": 1673654400,
    "to_unixtime(5.7)": 5,
    "to_date('2024-03-05T23:00:00-05:00')": "2024-03-06",
    "to_date('2024/03/05', '%Y-%m-%d', '%Y/%m/%d')": "2024-03-05",
    "to_date(10)": "1970-01-11",
    f"to_date({AT})": "2024-03-05",
    "to_time('12:30:45')": "12:30:45",
    "to_time('12-30', '%H-%M')": "12:30:00",
    f"to_local_time({AT})": "2024-03-05 14:07:09.123456",
    f"to_char({AT}, '%S%.3f|%.f|%f|%3f|%.9f')": "09.123|.123456|123456000|123|.123456000",
    f"to_char({AT}, '%e|%j|%F|%T|%D|%s|%l|%P|%V')": " 5|065|2024-03-05|14:07:09|03/05/24|1709647629| 2|pm|10",
    f"to_char({AT}, '%-d|%c|%r|%v|%%')": "5|Tue Mar  5 14:07:09 2024|02:07:09 PM| 5-Mar-2024|%",
    "to_char(TIMESTAMP '2024-01-01 00:00:00', '%S%.f')": "00",
    "date_format(DATE '2024-03-05', '%d-%m-%Y')": "05-03-2024",
    "current_timestamp() = now()": True,
    "arrow_cast(2.7, 'Int32')": 2,
    "arrow_cast('2024-01-01', 'Timestamp(Second, None)')": "2024-01-01 00:00:00",
    "arrow_cast(1, 'Timestamp(ms)')": "1970-01-01 00:00:00.001",
    "try_arrow_cast('x', 'Float32')": None,
    "nvl(NULL, 1)": 1,
    "nvl2(NULL, 1, 2)": 2,
    "nanvl('NaN'::DOUBLE, 2)": 2,
    "nanvl(NULL, 2)": None,
    "iszero(-0.0)": True,
    "signum(-2)": -1,
    "isnan(signum('NaN'::DOUBLE))": True,
    "btrim('  a ')": "a",
    "btrim('xyaxy', 'yx')": "a",
    "initcap('hELLO wOR_ld o''neil 1st éCOLE')": "Hello Wor_Ld O'Neil 1st École",
    "find_in_set('b', 'a,b,c')": 2,
    "find_in_set('', '')": 1,
    "find_in_set('a,b', 'a,b')": 0,
    "find_in_set('z', NULL)": None,
    "substr_index('a.b.c', '.', 2)": "a.b",
    "substr_index('a.b.c', '.', -2)": "b.c",
    "substr_index('a.b.c', '.', -9)": "a.b.c",
    "substr_index('a.b.c', '.', 0)": "",
    "substr_index('aaa', 'aa', -1)": "",
    "regexp_like('Abc', '^a', 'i')": True,
    "regexp_like('a' || chr(10) || 'b', '^b', 'm')": True,
    "regexp_match('abc', 'b.')": ["bc"],
    "regexp_match('abc', 'x')": None,
    "regexp_count('abcabc', 'b')": 2,
    "regexp_count('abcabc', 'B', 3, 'i')": 1,
    "regexp_count('abc', '')": 0,
    "regexp_count('abc', 'x*')": 4,
    "regexp_count(NULL, 'a')": 0,
    "regexp_instr('ébcabc', 'b')": 2,
    "regexp_instr('abcabc', 'b', 1, 2)": 5,
    "regexp_instr('abcabc', 'b', 3)": 5,
    "regexp_instr('abcabc', 'x')": 0,
    "regexp_instr('abcabc', '(B)(c)', 1, 1, 'i', 2)": 3,
    "approx_distinct(x) FROM (VALUES (1), (2), (2), (NULL)) AS t(x)": 2,
}


def test_functions_answer_as_in_the_original(query):
    answers = query.each(f"SELECT {call}" for call in ORIGINAL_ANSWERS)
    assert {call: rows[0][0] for call, rows in zip(ORIGINAL_ANSWERS, answers, strict=True)} == ORIGINAL_ANSWERS


def test_functions_take_columns_and_aggregates(query):
    sql = """SELECT to_timestamp(text, '%F', format), to_date(max(text), format), try_arrow_cast(text, 'Date32'),
        regexp_match(text, '(\\d+)/(\\d+)'), regexp_instr(text, '5', start)
        FROM (VALUES ('05/03/2024', '%d/%m/%Y', 1), ('2024-03-05', '%F', 3), (NULL, NULL, 1)) AS t(text, format, start)
        GROUP BY text, format, start ORDER BY text"""
    assert query.tuples(sql) == [
        ("2024-03-05 00:00:00", "2024-03-05", None, ["05", "03"], 2),
        ("2024-03-05 00:00:00", "2024-03-05", "2024-03-05", None, 10),
        (None, None, None, None, None),
    ]


def test_approximate_percentiles(query):
    sql = """SELECT approx_median(x), approx_percentile_cont(x, 0.9), approx_percentile_cont(x, 0.9, 200),
        approx_percentile_cont(0.9) WITHIN GROUP (ORDER BY x DESC) FROM (SELECT range::DOUBLE AS x FROM range(10001))"""
    assert query.tuples(sql) == [pytest.approx((5000, 9000, 9000, 1000), abs=100)]


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (f"date_bin(INTERVAL '0 days', {AT})", "stride"),
        (f"date_bin(INTERVAL '1 month 1 day', {AT})", "stride"),
        ("to_timestamp('yesterday')", "yesterday"),
        ("to_date('20240305')", "20240305"),
        ("to_timestamp('2024', '%F')", "none of the given"),
        (f"to_char({AT}, '%Q')", "%Q"),
        (f"to_char({AT}, '100%')", "specifier"),
        ("arrow_cast(1, 'Int7')", "Int7"),
        ("arrow_cast(300, 'Int8')", "out of range"),
        ("regexp_match('a', '(')", "regular expression"),
        ("regexp_count('a', 'a', 0)", "from 1"),
    ],
)
def test_bad_arguments_are_errors(query, call, cause):
    message = query.error(f"SELECT {call}")
    assert message.startswith("error: ")
    assert cause in message


def test_duckdb_wins_where_the_two_differ(query):
    sql = "SELECT 7 / 2, CAST(2.7 AS INT), 2 ^ 3, to_timestamp(1.5)"
    assert query.tuples(sql) == [(3.5, 3, 8, "1970-01-01 00:00:01.5+00")]


def test_time_zone_is_utc_whatever_the_machine(query):
    environment = query.environment | {"TZ": "Asia/Bangkok", "LC_ALL": "th_TH.UTF-8"}
    sql = "SELECT t::VARCHAR AS text, year(t) AS year FROM (SELECT TIMESTAMPTZ '2024-01-01 01:00:00+02' AS t)"
    result = query.succeed(sql, "--format", "json", env=environment)
    assert json.loads(result.stdout) == [{"text": "2023-12-31 23:00:00+00", "year": 2023}]


def test_default_is_a_table_name_and_still_a_keyword(query):
    sql = """CREATE TABLE default (a INT DEFAULT 5, b INT);
        INSERT INTO default VALUES (DEFAULT, 1), (2, DEFAULT); UPDATE default SET b = 7, a = DEFAULT WHERE a = 2;
        SELECT default.a, b, 'FROM default' FROM range(1), default ORDER BY b; DESCRIBE default; DROP TABLE default"""
    rows, description = query.results(sql)
    assert [tuple(row.values()) for row in rows] == [(5, 1, "FROM default"), (5, 7, "FROM default")]
    assert [row["column_name"] for row in description] == ["a", "b"]


def test_read_csv_takes_positional_arguments(query):
    (query.root / "a.tsv").write_text("1\t2,5\n3\t4,5\n")
    for arguments in ["'*.tsv', '\\t'", "['a.tsv'], '\\t', 500"]:
        assert query(f"FROM read_csv({arguments})") == [{"1": 3, "2,5": 4.5}]
    assert len(query("FROM read_csv('a.tsv', '\\t', header = false)")) == 2
    assert query.value("WITH t AS (FROM read_csv('a.tsv', '\\t', 9)) SELECT count(*) FROM t AS a, t AS b") == 1


def test_statements_that_expand_or_are_prepared(query):
    pivot, executed, summary = query.results(
        """CREATE TABLE t AS FROM (VALUES ('a', 1), ('b', 2), ('b', 3)) AS v(k, n); PIVOT t ON k USING sum(n);
        PREPARE above AS SELECT n FROM t WHERE n > $1; EXECUTE above(2); SUMMARIZE t"""
    )
    assert pivot == [{"a": 1, "b": 5}]
    assert executed == [{"n": 3}]
    assert [(row["column_name"], row["max"]) for row in summary] == [("k", "b"), ("n", "3")]


def test_relative_paths_start_at_the_root(query, tmp_path):
    root = tmp_path / "k=v [1]*"
    root.mkdir()
    sql = """COPY (SELECT 1 AS a, 2 AS p) TO 'parts' (FORMAT parquet, PARTITION_BY p);
        COPY (SELECT 0 AS a) TO 'a.csv.gz';
        COPY (SELECT 1 AS a) TO 'a.csv.gz'; ATTACH 'kept.db'; CREATE TABLE kept.t AS FROM 'a.csv.gz';
        FROM read_parquet('parts/**/*.parquet', filename = true)"""
    result = Query(root, tmp_path).succeed(sql, "--format", "csv", cwd=tmp_path)
    assert result.stdout == "a,filename,p\n1,parts/p=2/data_0.parquet,2\n"
    assert query.value(f"ATTACH '{root}/kept.db'; FROM kept.t") == 1
    assert list(tmp_path.iterdir()) == [root]


def test_a_pipe_is_never_read_twice(query):
    assert query.succeed("FROM read_csv('/dev/stdin')", "--format", "csv", input="a\n1\n").stdout == "a\n1\n"
    result = query.run("FROM read_csv('/dev/stdin') UNION ALL FROM read_csv('/dev/stdin') WHERE a > 0", input="a\n1\n")
    assert result.returncode == 1
    assert "pipe" in result.stderr


@pytest.mark.parametrize("sql", ["LOAD spatial", "SELECT ST_QuadKey(1, 2, 3)", "SET s3_region = 'x'", "FROM 'a.xlsx'"])
def test_errors_do_not_advise_extensions(query, sql):
    assert "INSTALL" not in query.error(sql)


def test_home_folder_is_left_alone(query, tmp_path_factory):
    home = tmp_path_factory.mktemp("home")
    sql = "FROM duckdb_secrets(); FROM duckdb_extensions(); SELECT count(*) FROM duckdb_functions()"
    query.succeed(sql, env=query.environment | {"HOME": str(home)})
    assert list(home.iterdir()) == []
