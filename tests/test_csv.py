"""CSV files as programs and spreadsheets save them."""

import csv
import gzip
import random

import pytest

CLEAN = [("Vigo", 12.5, 3, "2024-02-13"), ("A Coruña", -1234.25, None, "2024-03-01"), (None, 0.5, 7, "2024-12-31")]
SPELLINGS = {
    "plain": "name,t,n,day\nVigo,12.5,3,2024-02-13\nA Coruña,-1234.25,,2024-03-01\n,0.5,7,2024-12-31\n",
    "decimal commas": "name;t;n;day\r\nVigo;12,5;3;13.02.2024\r\nA Coruña;-1234,25;;01.03.2024\r\n;0,5;7;31.12.2024",
    "groups": "name;t;n;day\nVigo;12,5;3;13/02/2024\nA Coruña;-1.234,25;;01/03/2024\n;0,5;7;31/12/2024\n",
    "month first": 'name,t,n,day\nVigo,12.5,3,2/13/2024\nA Coruña,"-1,234.25",NA,3/1/2024\n,0.5,7,12/31/2024\n',
    "month names": "name\tt\tn\tday\nVigo\t12.5\t3\t13 Feb 2024\n"
    "A Coruña\t-1234.25\t\t1 MAR 2024\n\t.5\t7\t31-Dec-2024\n",
    "mark, title, blanks": "\ufeffCasts of 2024;;;\n;;;\nname;t;n;day\nVigo;12,5;3;2024-02-13\n;;;\n\n"
    "A Coruña;-1234,25;;2024-03-01\n;0,5;7;2024-12-31\n;;;\n",
    "spaces": "name, t, n, day\n Vigo, 12.5, 3, 2024-02-13\nA Coruña, -1234.25, , 2024-03-01\n , 0.5, 7, 2024-12-31\n",
    "sep line": "sep=|\nname|t|n|day\nVigo|12.5|3|2024-02-13\nA Coruña|-1234.25||2024-03-01\n|0.5|7|2024-12-31\n",
    "carriage returns": "name,t,n,day\rVigo,12.5,3,2024-02-13\rA Coruña,-1234.25,,2024-03-01\r,0.5,7,2024-12-31\r",
    "padding": "name,t,n,day,,\nVigo, 12.5 ,3,2024-02-13,,\nA Coruña,-1234.25,,2024-03-01,,\n,0.5,7,2024-12-31,,\n",
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_every_spelling_reads_like_the_clean_file(query, tmp_path, spelling):
    (tmp_path / "a.csv").write_text(SPELLINGS[spelling], newline="")
    assert query.types("FROM read_csv('a.csv')") == {"name": "VARCHAR", "t": "DOUBLE", "n": "BIGINT", "day": "DATE"}
    assert query.tuples("FROM read_csv('a.csv')") == CLEAN
    assert query.value("SELECT count(*) FROM 'a.csv'") == len(CLEAN)


@pytest.mark.parametrize("seed", range(6))
def test_what_the_csv_module_writes_reads_back(query, tmp_path, seed):
    rng = random.Random(seed)
    pieces = ["a", "é", " ", ",", ";", "\t", '"', "\n", "\r\n", "#", "'"]
    rows = [
        (n, "x" + "".join(rng.choices(pieces, k=rng.randrange(9))) + "y", rng.uniform(-1e6, 1e6))
        for n in range(rng.choice([3, 5000]))
    ]
    with (tmp_path / "a.csv").open("w", newline="") as file:
        writer = csv.writer(file, delimiter=rng.choice(",;\t|"), quoting=rng.choice([csv.QUOTE_ALL, csv.QUOTE_MINIMAL]))
        writer.writerows([("n", "text", "value"), *rows])
    assert query.tuples("FROM read_csv('a.csv')") == rows


def test_a_large_file_keeps_its_order_on_all_threads(query, tmp_path):
    count = 3_000_000
    (tmp_path / "a.csv").write_text(
        "n;half\n" + "".join(f"{n};{n},5\n" + ";\n" * (n % 1000 == 0) for n in range(count))
    )
    sql = "SELECT count(*), sum(half - n), count(*) FILTER (n != i - 1)"
    sql += " FROM read_csv('a.csv') WITH ORDINALITY t(n, half, i)"
    assert query.tuples(sql) == [(count, count / 2, 0)]
    assert query.tuples("SELECT count(*), max(half) FROM 'a.csv'") == [(count, count - 0.5)]


@pytest.mark.parametrize(
    ("late", "cause"), [("1.5,x", "'1.5'"), ("many,x", "'many'"), ("1,x,extra", "3"), ('1,"x', "quot")]
)
def test_a_misfit_after_the_sample_names_its_line(query, tmp_path, late, cause):
    (tmp_path / "a.csv").write_text("title\n\nn,s\n" + "1,x\n" * 50_000 + late + "\n")
    message = query.error("SELECT sum(n), max(s) FROM read_csv('a.csv', ',', 100)")
    assert "a.csv: line 50004" in message
    assert cause in message


def test_sampling_everything_finds_the_wider_type(query, tmp_path):
    (tmp_path / "a.csv").write_text("n\n" + "1\n" * 200_000 + "1.5\n")
    assert query.value("SELECT sum(n) FROM read_csv('a.csv', infer_records => -1)") == 200_001.5


def test_day_or_month_is_never_guessed(query, tmp_path):
    (tmp_path / "a.csv").write_text("n,day\n1,01/02/2024\n2,03/04/2024\n")
    message = query.error("FROM 'a.csv'")
    assert all(part in message for part in ("a.csv", "01/02/2024", "dateformat"))
    assert query.value("SELECT sum(n) FROM 'a.csv'") == 3
    assert query.value("SELECT min(day) FROM read_csv('a.csv', dateformat => '%d/%m/%Y')") == "2024-02-01"
    assert query.value("SELECT min(day) FROM read_csv('a.csv', dateformat => '%m/%d/%Y')") == "2024-01-02"


def test_a_row_of_totals_is_pointed_out(query, tmp_path):
    (tmp_path / "a.csv").write_text("name,n\na,1\nb,2\nTotal,3\n")
    assert "line 4 starts with 'Total'" in query.notices("FROM 'a.csv'")[0]


def test_a_file_url_is_a_path(query, tmp_path):
    (tmp_path / "a.csv").write_text("n\n1\n")
    assert query.value(f"FROM 'file://{tmp_path}/*.csv'") == 1


def test_a_point_among_semicolons_needs_proof(query, tmp_path):
    (tmp_path / "a.csv").write_text("a;b\n1.000;2\n2.500;3\n")
    assert "decimal_separator" in query.error("FROM 'a.csv'")
    assert query.value("SELECT sum(a) FROM read_csv('a.csv', decimal_separator => ',')") == 3500
    (tmp_path / "a.csv").write_text("a;b\n1.000;2\n2.500;3.5\n")
    assert query.value("SELECT sum(a) FROM 'a.csv'") == 3.5


def test_codes_keep_their_zeros(query, tmp_path):
    (tmp_path / "a.csv").write_text("code,long\n007,123456789012345678901\n12,1\n")
    assert query.tuples("FROM 'a.csv'") == [("007", "123456789012345678901"), ("12", "1")]


def test_files_merge_by_name_each_in_its_own_style(query, tmp_path):
    (tmp_path / "a.csv").write_text("t,T\n1,2\n")
    (tmp_path / "b.csv.gz").write_bytes(gzip.compress(b"s;t\n35,1;2,5\n"))
    assert query("SELECT *, _file FROM read_csv('.')") == [
        {"t": 1, "T": 2, "s": None, "_file": "a.csv"},
        {"t": 2.5, "T": None, "s": 35.1, "_file": "b.csv.gz"},
    ]
    assert query.tuples("SELECT column_name, data_type FROM read_csv_schema('*.csv*')") == [
        ("t", "Float64"),
        ("T", "Int64"),
        ("s", "Float64"),
    ]


def test_another_encoding_is_named_or_refused(query, tmp_path):
    (tmp_path / "a.csv").write_bytes("name,n\nCoruña,1\n".encode("latin-1"))
    assert "encoding" in query.error("FROM 'a.csv'")
    assert query.value("SELECT name FROM read_csv('a.csv', encoding => 'latin-1')") == "Coruña"


def test_options_of_duckdb_keep_working(query, tmp_path):
    (tmp_path / "a.csv").write_text("n,s\n# note\n1,'a,b'\n")
    sql = "FROM read_csv('a.csv', comment => '#', quote => '''', columns => {'n': 'INT', 's': 'TEXT'},"
    sql += " auto_detect => false, header => true)"
    assert query(sql) == [{"n": 1, "s": "a,b"}]
    (tmp_path / "b.csv").write_text("1,-9\n2,5\n")
    assert query.tuples("FROM read_csv('b.csv', nullstr => '-9', types => {'column0': 'TEXT'})") == [
        ("1", None),
        ("2", 5),
    ]


@pytest.mark.parametrize("content", [b"\x89HDF\r\n\x1a\n\0\0\0\0", b"PK\x03\x04\x14\0\0\0"])
def test_a_binary_file_is_refused(query, tmp_path, content):
    (tmp_path / "a.csv").write_bytes(content)
    assert "a.csv: " in query.error("FROM 'a.csv'")
