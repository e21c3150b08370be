"""Ocean Data View spreadsheets."""

import random

import pyarrow as pa
import pytest

LABELS = "Cruise|Station|Type|yyyy-mm-ddThh:mm:ss.sss|Longitude [degrees_east]|Latitude [degrees_north]|"
DECLARED = f"""//<Encoding>UTF-8</Encoding>
//<MissingValueIndicators>-99</MissingValueIndicators>
//<MetaVariable>label="Bot. Depth [m]" value_type="INTEGER" qf_schema="" comment=""</MetaVariable>
//<DataVariable>label="Depth [m]" value_type="FLOAT" qf_schema="SEADATANET" is_primary_variable="T"</DataVariable>
//<DataVariable>label="Temp [degC]" value_type="DOUBLE" qf_schema="SEADATANET" comment="in situ"</DataVariable>
{LABELS}Bot. Depth [m]|Depth [m]|QV:SEADATANET|Temp [degC]|QV:SEADATANET
C1|007|B|2020-01-02T03:04:05.678|-99|43.5|100|1|1|12.5|1
|||||||2|1|-99|9
//<History>a comment among the rows</History>
C1|8|B|2020-01-03|10|44||1.5|1||9
|||||||2.5|1|11|4
"""


def write(path, text):
    path.write_text(text.replace("|", "\t"), newline="")


def test_station_values_reach_every_row_of_their_station_and_no_other(query, tmp_path):
    write(tmp_path / "a.txt", DECLARED)
    sql = 'SELECT "Station", "Longitude", "Bot. Depth", "Depth", "Temp", "Temp_qc" FROM read_odv_ascii(\'a.txt\')'
    assert query.tuples(sql) == [
        ("007", -99, 100, 1, 12.5, "1"),
        ("007", -99, 100, 2, None, "9"),
        ("8", 10, None, 1.5, None, "9"),
        ("8", 10, None, 2.5, 11, "4"),
    ]
    assert query.value("SELECT count(*) FROM read_odv_ascii('a.txt')") == 4


def test_declarations_give_types_and_attributes(query, tmp_path):
    write(tmp_path / "a.txt", DECLARED)
    types = dict(query.tuples("SELECT column_name, data_type FROM read_odv_ascii_schema('a.txt')"))
    names = ["yyyy-mm-ddThh:mm:ss.sss", "Bot. Depth", "Depth", "Temp", "Cruise"]
    assert [types[name] for name in names] == ["Timestamp(ms)", "Int64", "Float32", "Float64", "Utf8"]
    sql = 'SELECT DISTINCT "Temp.units", "Temp.qf_schema", "Temp.comment" FROM read_odv_ascii(\'a.txt\')'
    assert query.tuples(sql) == [("degC", "SEADATANET", "in situ")]


@pytest.mark.parametrize(
    ("labels", "cells", "expected"),
    [
        ("yyyy-mm-ddThh:mm:ss.sss", "2020-02-13T03:04", "2020-02-13 03:04:00"),
        ("yyyy-mm-ddThh:mm:ss.sss", "2020-02-13 03:04", "2020-02-13 03:04:00"),
        ("yyyy-mm-ddThh:mm:ss.sss", "2020-02", "2020-02-01 00:00:00"),
        ("mon/day/yr|hh:mm", "2/3/2020|3:04", "2020-02-03 03:04:00"),
        ("Year|Month|Day|Hour|Minute", "2020|2|13|3|4", "2020-02-13 03:04:00"),
    ],
)
def test_time_spellings(query, tmp_path, labels, cells, expected):
    write(tmp_path / "a.txt", f"Cruise|Station|Type|{labels}|Longitude|Latitude|Depth\nC|1|B|{cells}|1|2|3\n")
    assert query.value("SELECT \"yyyy-mm-ddThh:mm:ss.sss\"::TEXT FROM read_odv_ascii('a.txt')") == expected


def test_as_a_spreadsheet_saves_it(query, tmp_path):
    write(tmp_path / "clean.txt", f"{LABELS}Depth [m]\nC|1|B|2020-02-13|1.5|2.5|3.5\n||||||4.5\n")
    saved = (
        f"\ufeffOur cruise;;;\r\n;;;\r\n{LABELS}Depth\u00a0[m]\r\nC|1|B|13.02.2020|1,5|2,5|3,5\r\n||||||\r\n||||||4,5"
    )
    (tmp_path / "saved.txt").write_text(saved.replace("|", ";"), newline="")
    assert query("FROM read_odv_ascii('saved.txt')") == query("FROM read_odv_ascii('clean.txt')")


@pytest.mark.parametrize("name", ["a.txt", "a.txt.zst"])
def test_stations_that_span_the_threads_blocks(query, tmp_path, name):
    rng = random.Random(1)
    sizes = [rng.choice([1, 3, 2000]) for _ in range(300)] + [400_000, 2]
    lines = [f"{LABELS}Depth [m]|QV:ODV|Own station"]
    for station, size in enumerate(sizes):
        lines.append(f"C|{station}|B|2020-01-01|{station}|0|0|0|{station}")
        lines += (f"||||||{level}|0|{station}" for level in range(1, size))
    with pa.output_stream(tmp_path / name) as file:
        file.write("\n".join(lines).replace("|", "\t").encode())
    sql = f'SELECT "Station"::INT, count(*) FILTER ("Longitude" = "Own station") FROM read_odv_ascii(\'{name}\')'
    assert query.tuples(f"{sql} GROUP BY 1 ORDER BY 1") == list(enumerate(sizes))


def test_unlike_units_are_refused_or_converted(query, tmp_path):
    write(tmp_path / "a.txt", f"{LABELS}Depth [m]\nC|1|B|2020-02-13|1|2|300\n")
    write(tmp_path / "b.txt", f"{LABELS}Depth [km]\nC|2|B|2020-02-13|1|2|2\n")
    assert "km" in query.error("SELECT \"Depth\" FROM read_odv_ascii('*.txt')")
    assert query.column("SELECT \"Depth\" FROM read_odv_ascii('*.txt', units => {'Depth': 'm'})") == [300, 2000]


def test_faults_name_the_file_and_the_line(query, tmp_path):
    write(tmp_path / "a.txt", DECLARED + "|||||||3|1|warm|1\n")
    assert "a.txt: line 12: 'warm'" in query.error("FROM read_odv_ascii('a.txt')")
    write(tmp_path / "a.txt", DECLARED + "The end\n")
    assert "a.txt: line 12: 'The end' is neither" in query.error("FROM read_odv_ascii('a.txt')")
    write(tmp_path / "b.txt", "just,some\n1,2\n")
    assert "b.txt: not an ODV spreadsheet" in query.error("FROM read_odv_ascii('b.txt')")
