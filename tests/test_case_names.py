"""Columns whose names differ only in case."""

import json

import netCDF4
import pytest

MARKS = ("\ufdd0", "\ufdd1")


@pytest.fixture(autouse=True)
def files(query):
    contents = {
        "both.nc": {"T": 1, "t": 2, "Time": 3, "time": 4, "Year": 5, "year": 6, "k": 0},
        "upper.nc": {"T": 10, "TEMP": 11, "k": 0},
        "lower.nc": {"t": 20, "temp": 11, "k": 0},
    }
    for name, values in contents.items():
        with netCDF4.Dataset(query.root / name, "w", format="NETCDF3_CLASSIC") as file:
            file.createDimension("row", 1)
            for variable, value in values.items():
                file.createVariable(variable, "i4", "row")[:] = value
    (query.root / "lower.csv").write_text("t,k\n30,0\n")


@pytest.mark.parametrize(
    ("sql", "row"),
    [
        ("""SELECT t, "T" FROM 'both.nc' WHERE T = 1 AND "t" = 2""", {"t": 2, "T": 1}),
        ("SELECT * EXCLUDE (Time, time, Year, year, k) FROM 'both.nc'", {"T": 1, "t": 2}),
        ("SELECT * EXCLUDE (t) FROM (SELECT T, t FROM 'both.nc')", {"T": 1}),
        ("SELECT * REPLACE (t * 2 AS t) FROM (SELECT T, t FROM 'both.nc')", {"T": 1, "t": 4}),
        ("SELECT * RENAME (t AS u) FROM (SELECT T, t FROM 'both.nc')", {"T": 1, "u": 2}),
        ("SELECT t.T, T.t FROM 'both.nc' AS t", {"T": 1, "t": 2}),
        ("SELECT max(t), max(T) FROM 'both.nc' GROUP BY T HAVING min(t) = 2", {"max(t)": 2, "max(T)": 1}),
        ("WITH t AS (FROM 'both.nc') SELECT t FROM t ORDER BY T", {"t": 2}),
        ("SELECT (SELECT t + T) AS n, sum(t) OVER (ORDER BY T) AS w FROM 'both.nc'", {"n": 3, "w": 2}),
        ("SELECT K, s.t AS n FROM (SELECT k, {'t': T} AS s FROM 'both.nc')", {"k": 0, "n": 1}),
        ("SELECT list_transform([5], lambda t: t + T) AS n FROM 'both.nc'", {"n": [6]}),
        ("SELECT n FROM 'both.nc', unnest([t]) AS u(n)", {"n": 2}),
        ("SELECT T, t FROM read_netcdf(['upper.nc', 'lower.nc']) WHERE t > 0", {"T": None, "t": 20}),
        # Keywords.
        ("SELECT Time, time, Year, year FROM 'both.nc'", {"Time": 3, "time": 4, "Year": 5, "year": 6}),
        (
            """SELECT [year(d), extract(year FROM d + INTERVAL 1 year), year, time, hour(TIME '07:00'), hour(d::time)]
            AS n FROM 'both.nc', (SELECT TIMESTAMP '2024-01-01' AS d)""",
            {"n": [2024, 2025, 6, 4, 7, 0]},
        ),
        # Between sources.
        ("SELECT t, T FROM (SELECT * FROM 'upper.nc' JOIN 'lower.nc' USING (k))", {"t": 20, "T": 10}),
        ("SELECT t, T FROM (SELECT * FROM 'upper.nc', 'lower.csv')", {"t": 30, "T": 10}),
        ("SELECT t, T, u._file FROM 'upper.nc' AS u, 'lower.nc'", {"t": 20, "T": 10, "_file": "upper.nc"}),
        ("SELECT x.t AS a, u.t AS b FROM (FROM 'upper.nc', 'lower.nc') AS x, 'upper.nc' AS u", {"a": 20, "b": 10}),
        ("SELECT t FROM (FROM 'upper.nc' JOIN 'lower.nc' USING (temp))", {"t": 20}),
        ("SELECT c.t AS a, b.t AS b FROM 'lower.csv' AS c, 'both.nc' AS b", {"a": 30, "b": 2}),
        ("SELECT T FROM 'both.nc' JOIN (SELECT 2 AS t) USING (t)", {"T": 1}),
        # Aliases.
        ("SELECT t FROM (SELECT 1 AS T, 2 AS t)", {"t": 2}),
        ("SELECT t FROM (VALUES (1, 2)) AS v(T, t)", {"t": 2}),
        ("SELECT t FROM (SELECT *, 5 AS t FROM 'upper.nc')", {"t": 5}),
        ("SELECT avg(temp) AS temp FROM 'upper.nc' WHERE temp > 0", {"temp": 11}),
        ("SELECT temp * 2 AS temp FROM 'upper.nc' WHERE temp = 11", {"temp": 22}),
        # Names that outlive a statement.
        ("CREATE VIEW t AS FROM 'both.nc'; SELECT t, T FROM t", {"t": 2, "T": 1}),
        ("CREATE VIEW v AS SELECT t AS a FROM 'both.nc'; FROM v", {"a": 2}),
        ("CREATE VIEW v AS FROM 'upper.nc', 'lower.nc'; SELECT t, T FROM v", {"t": 20, "T": 10}),
        ("CREATE VIEW v AS SELECT t FROM 'lower.nc'; SELECT v.t AS a, b.t FROM v, 'both.nc' AS b", {"a": 20, "t": 2}),
        ("CREATE TABLE t AS FROM 'both.nc'; SELECT t, T FROM t", {"t": 2, "T": 1}),
        ("CREATE TABLE c AS SELECT t FROM 'both.nc'; SELECT T FROM c", {"t": 2}),
        ("CREATE TABLE a AS SELECT 1 AS T; CREATE TABLE b AS SELECT 2 AS t; SELECT t FROM (FROM a, b)", {"t": 2}),
        (
            """CREATE TABLE c (T INT, t INT); INSERT INTO c (t, T) VALUES (2, 1), (1, 2); DELETE FROM c WHERE t = 1;
            UPDATE c SET t = t + 10 * T; FROM c""",
            {"T": 1, "t": 12},
        ),
        ("CREATE TABLE c (t INT); INSERT INTO c (t) SELECT T FROM 'both.nc'; FROM c", {"t": 1}),
        ("CREATE TABLE c AS SELECT T, t FROM 'both.nc'; ALTER TABLE c DROP COLUMN t; FROM c", {"T": 1}),
        ("PREPARE p AS SELECT t + $1 AS n FROM 'both.nc'; EXECUTE p(10)", {"n": 12}),
        ("PIVOT 'both.nc' ON t USING sum(Time) GROUP BY T", {"T": 1, "2": 3}),
        ("FROM (UNPIVOT (SELECT T, t FROM 'both.nc') ON T, t) WHERE name = 't'", {"name": "t", "value": 2}),
    ],
)
def test_exact_spelling_wins(query, sql, row):
    assert query(sql) == [row]


@pytest.mark.parametrize("sql", ["SELECT TIME FROM 'both.nc'", "SELECT t FROM (SELECT T FROM 'both.nc')"])
def test_no_other_spelling_stands_in(query, sql):
    message = query.error(sql)
    assert "not found" in message
    assert f"LINE 1: {sql}\n" in message
    assert not any(mark in message for mark in MARKS)


def test_a_rewritten_statement_runs_once(query):
    sql = "BEGIN; CREATE TABLE c (n INT); INSERT INTO c SELECT k FROM 'both.nc'; COMMIT; SELECT count(*) FROM c"
    assert query.value(sql) == 1


@pytest.mark.parametrize("command", ["DESCRIBE", "SUMMARIZE"])
def test_descriptions_give_plain_names(query, command):
    sql = f"SELECT column_name FROM ({command} FROM 'both.nc') WHERE column_name IN ('T', 't')"
    assert query.column(sql) == ["T", "t"]


@pytest.mark.parametrize("output_format", ["table", "csv", "json"])
def test_marks_never_show(query, output_format):
    sql = """CREATE TABLE c AS FROM 'both.nc'; SHOW ALL TABLES; FROM information_schema.columns; DESCRIBE c;
        SELECT c, to_json(c) FROM c; EXPLAIN SELECT t FROM c WHERE T > k; EXPLAIN ANALYZE SELECT t FROM 'both.nc'"""
    output = query.succeed(sql, "--format", output_format).stdout
    assert "Year" in output
    assert not any(mark in output for mark in MARKS)


def test_exports_have_plain_names(query):
    query.succeed(";".join(f"COPY (SELECT T, t FROM 'both.nc') TO 'out.{kind}'" for kind in ["csv", "json", "parquet"]))
    assert (query.root / "out.csv").read_text() == "T,t\n1,2\n"
    assert json.loads((query.root / "out.json").read_text()) == {"T": 1, "t": 2}
    assert query.column("SELECT name FROM parquet_schema('out.parquet') OFFSET 1") == ["T", "t"]
