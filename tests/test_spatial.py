"""The ST_ functions against shapely and pyproj, and the scans that they prune."""

import re

import geopandas
import numpy as np
import pyarrow.parquet as pq
import pyproj
import pytest
import shapely
from shapely import affinity

from beacon_cli import PROJECT_ROOT
from small_files import var, write_netcdf
from test_places import curvilinear, grid

SHAPES = [
    "POINT(1 1)",
    "POINT(0 2)",
    "LINESTRING(-1 1, 2 1.1, 5 1, 5 5)",
    "POLYGON((0 0, 4 0, 4 4, 0 4, 0 0), (2 2, 3 2, 3 3, 2 2))",
    "MULTIPOLYGON(((3 3, 6 3, 6 6, 3 3)), ((-3 0, 0 0, 0 1, -3 0)))",
]
PREDICATES = "intersects disjoint contains contains_properly within covers covered_by touches overlaps crosses equals"
OF_TWO = f"{PREDICATES} relate distance hausdorff_distance intersection difference union shortest_line"
OF_ONE = (
    "area is_empty is_valid is_simple boundary centroid convex_hull point_on_surface envelope normalize "
    "reverse make_valid"
)
CALLS = {f"ST_{name.replace('_', '')}(a, b)": getattr(shapely, name) for name in OF_TWO.split()}
CALLS |= {
    f"ST_{name.replace('_', '')}(a)": lambda a, _, name=name: getattr(shapely, name)(a) for name in OF_ONE.split()
}
CALLS |= {
    "ST_SymDifference(a, b)": shapely.symmetric_difference,
    "ST_DWithin(a, b, 1)": lambda a, b: shapely.dwithin(a, b, 1),
    "ST_Buffer(a, 0.5)": lambda a, _: a.buffer(0.5, quad_segs=8),
    "ST_Buffer(a, 1, 'quad_segs=2 endcap=square join=bevel')": lambda a, _: a.buffer(
        1, quad_segs=2, cap_style="square", join_style="bevel"
    ),
    "ST_Simplify(a, 0.2)": lambda a, _: a.simplify(0.2, preserve_topology=False),
    "ST_Segmentize(a, 1)": lambda a, _: a.segmentize(1),
    "ST_NPoints(a)": lambda a, _: shapely.get_num_coordinates(a),
    "ST_Length(a) + ST_Perimeter(a)": lambda a, _: a.length,
    "ST_YMax(a)": lambda a, _: a.bounds[3],
    "ST_GeometryType(a)": lambda a, _: f"ST_{a.geom_type}",
    "ST_GeometryN(a, 2)": lambda a, _: shapely.get_geometry(a, 1),
    "ST_ExteriorRing(a)": lambda a, _: shapely.LineString(a.exterior) if a.geom_type == "Polygon" else None,
    "ST_PointN(a, -1)": lambda a, _: shapely.get_point(a, -1),
    "ST_Rotate(a, 1)": lambda a, _: affinity.rotate(a, 1, (0, 0), use_radians=True),
    "ST_Translate(ST_Scale(a, 2, 3), 1, 0)": lambda a, _: affinity.affine_transform(a, [2, 0, 0, 3, 1, 0]),
    "ST_GeomFromGeoJSON(ST_AsGeoJSON(ST_GeomFromWKB(ST_AsBinary(a))))": lambda a, _: a,
}


def test_functions_agree_with_shapely(query):
    shapes = f"SELECT unnest(range({len(SHAPES)})) AS i, ST_GeomFromText(unnest({SHAPES})) AS g"
    pairs = f"({shapes}) x(i, a), ({shapes}) y(j, b)"
    rows = query.tuples(f"SELECT i, j, {', '.join(f'({call})::VARCHAR' for call in CALLS)} FROM {pairs}")
    assert len(rows) == len(SHAPES) ** 2
    for i, j, *answers in rows:
        for (call, reference), answer in zip(CALLS.items(), answers, strict=True):
            expected = reference(shapely.from_wkt(SHAPES[i]), shapely.from_wkt(SHAPES[j]))
            if isinstance(expected, shapely.Geometry):
                assert shapely.equals_exact(shapely.from_wkt(answer), expected, 1e-12), (call, i, j)
            elif isinstance(expected, float):
                assert float(answer) == pytest.approx(expected), (call, i, j)
            else:
                assert str(answer).lower() == str(expected).lower(), (call, i, j)


def test_the_manual_lists_real_functions(query):
    table = (PROJECT_ROOT / "docs/places.md").read_text().split("| Kind | `ST_…` |")[1].split("\n\n")[0]
    listed = {f"st_{name.lower()}" for name in re.findall(r"`(\w+)`", table)} - {"st_filter", "st_over"}
    assert len(listed) > 90
    assert listed <= set(query.column("SELECT function_name FROM duckdb_functions()"))


def test_aggregates_constructors_and_nulls(query):
    boxes = "(SELECT ST_MakeEnvelope(x, 0, x + 2, 1) AS g FROM (VALUES (0), (1), (NULL)) t(x))"
    assert query.tuples(f"SELECT ST_Area(ST_Union(g)), ST_AsText(ST_Extent(g)) FROM {boxes}") == [
        (3, "POLYGON ((0 0, 0 1, 3 1, 3 0, 0 0))")
    ]
    assert query.tuples(f"SELECT ST_Union(g), ST_Extent(g) FROM {boxes} WHERE g IS NULL") == [(None, None)]
    line = "ST_AsText(ST_MakeLine(list(ST_PointZ(range, 0, 7) ORDER BY range DESC)))"
    assert query.value(f"SELECT {line} FROM range(2)") == "LINESTRING Z (1 0 7, 0 0 7)"
    point = """st_geojson_as_wkt('{"type": "Point", "coordinates": [1, 2]}')"""
    assert query.tuples(f"SELECT {point}, st_within_point('{SHAPES[3]}', 1, 1), ST_X('POINT EMPTY')") == [
        ("POINT (1 2)", True, None)
    ]


def test_transform_agrees_with_pyproj_and_is_exported(query):
    moved = "ST_Transform(ST_GeomFromText('POINT(4 52)', 4326), 32631)"
    x, y, srid = query.tuples(f"SELECT ST_X(g), ST_Y(g), ST_SRID(g) FROM (SELECT {moved} AS g)")[0]
    assert (x, y, srid) == pytest.approx(
        (*pyproj.Transformer.from_crs(4326, 32631, always_xy=True).transform(4, 52), 32631)
    )
    query.succeed(f"COPY (SELECT ST_Buffer({moved}, 10) AS geometry) TO 'g.geoparquet'")
    assert geopandas.read_parquet(query.root / "g.geoparquet").crs.to_epsg() == 32631
    assert query.value(
        "SELECT ST_Y(ST_Centroid(ST_Transform(geometry, 'EPSG:4326'))) FROM 'g.geoparquet'"
    ) == pytest.approx(52)
    metres = query.value("SELECT ST_DistanceSpheroid(ST_Point(4, 52), ST_Point(-70, 40))")
    assert metres == pytest.approx(pyproj.Geod(ellps="WGS84").inv(4, 52, -70, 40)[2])


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        ("ST_Transform(ST_Point(0, 0), 3857)", "has no CRS"),
        ("ST_Transform(ST_Point(0, 0), 4326, 'utm')", "is not a CRS"),
        ("ST_Transform(ST_Point(0, 95), 4326, 32631)", "outside"),
        ("ST_Distance(ST_SetSRID(ST_Point(0, 0), 4326), ST_SetSRID(ST_Point(0, 0), 3857))", "use ST_Transform"),
        ("ST_X('LINESTRING(0 0, 1 1)')", "must be a point"),
        ("ST_Area('POLYGON((0 0, 1 0, 1 1, 0 1))')", "closed"),
        ("ST_GeomFromGeoJSON(repeat('[', 100000))", "nested"),
        ("ST_Buffer(ST_Point(0, 0), 1, 1000000000)", "quad_segs"),
        ("ST_Segmentize('LINESTRING(0 0, 1 1)', 1e-12)", "at most"),
    ],
)
def test_bad_arguments(query, call, cause):
    assert cause in query.error(f"SELECT {call}")


def test_a_polygon_skips_chunks_through_a_view(query):
    values = var("time lat lon", np.ones((2, 40, 80)), chunks=(1, 10, 10))
    write_netcdf(query.root / "g.nc", v=values, lat=var("lat", np.arange(40.0)), lon=var("lon", np.arange(80.0)))
    triangle = "POLYGON((10.5 10.5, 29 10.5, 10.5 28.9, 10.5 10.5))"
    sql = f"SELECT sum(v) FROM (SELECT v, ST_Point(lon, lat) AS p FROM 'g.nc') WHERE ST_Within(p, '{triangle}')"
    assert query.value(sql) == 2 * shapely.contains_xy(shapely.from_wkt(triangle), *np.mgrid[:80, :40]).sum()
    # Three at each time, and the two coordinates.
    assert re.search(r"Chunks read: 8\b", query.succeed(f"EXPLAIN ANALYZE {sql}").stdout)


def test_a_mask_serves_only_files_with_equal_coordinates(query):
    for i, shift in enumerate([0, 0, 3, 0, 0.5, 3]):
        grid(query.root / f"g/{i}.nc", np.arange(10.0), np.arange(10.0) + shift, [i])
    condition = "ST_Within(ST_Point(lon, lat), ST_Buffer(ST_Point(5, 5), 4))"
    sql = "SELECT time, sum(v) {} FROM read_netcdf('g') {} GROUP BY time ORDER BY time"
    assert query.tuples(sql.format("", f"WHERE {condition}")) == query.tuples(sql.format(f"FILTER ({condition})", ""))


@pytest.mark.parametrize("options", [{"write_covering_bbox": True}, {"geometry_encoding": "geoarrow"}])
def test_row_groups_away_from_a_polygon_are_not_read(query, options):
    path = query.root / "g.parquet"
    geopandas.GeoDataFrame({"n": range(300)}, geometry=shapely.points(range(300), 0), crs=4326).to_parquet(
        path, row_group_size=100, **options
    )
    footer, whole = pq.read_metadata(path), bytearray(path.read_bytes())
    for group in (0, 2):
        for column in map(footer.row_group(group).column, range(footer.num_columns)):
            whole[column.data_page_offset : column.data_page_offset + 16] = b"\xff" * 16
    path.write_bytes(whole)
    assert query.column(
        "SELECT n FROM 'g.parquet' WHERE ST_Intersects(geometry, ST_MakeEnvelope(100, -1, 102, 1))"
    ) == [100, 101, 102]
    assert query.error("SELECT n FROM 'g.parquet' WHERE ST_Intersects(geometry, ST_MakeEnvelope(99, -1, 102, 1))")


@pytest.mark.parametrize("layout", ["grid", "curvilinear", "swath"])
@pytest.mark.parametrize("relation", ["ST_Contains(g, {})", "ST_Intersects({}, g)"])
def test_a_join_to_polygons_equals_the_plain_join(query, layout, relation):
    rng = np.random.default_rng(0)
    for day in range(3):
        lon, lat = curvilinear() if layout != "grid" else (np.arange(170, 200.0), np.arange(40, 60.0))
        axes = {"lon": var("x" if lon.ndim == 1 else "y x", lon), "lat": var("y" if lat.ndim == 1 else "y x", lat)}
        if layout == "swath":
            axes = {"lon": var("t y x", [lon, lon + 1]), "lat": var("t y x", [lat, lat + day])}
        axes["t"] = var("t", [0, 1])
        write_netcdf(
            query.root / f"g/{day}.nc",
            v=var("t y x", rng.integers(0, 9, (2, 20, 30)), "i2", _FillValue=0),
            **axes,
        )
    shapes = [shapely.Point(x, y).buffer(r) for x, y, r in rng.uniform([170, 40, 0.1], [200, 60, 8], (12, 3))]
    shapes += [
        shapely.box(175, 45, 185, 50) - shapely.box(177, 46, 180, 48),
        shapely.LineString([(170, 41), (190, 41)]),
        shapely.Polygon(),
        None,
    ]
    geopandas.GeoDataFrame({"name": [f"region {i % 13}" for i in range(16)]}, geometry=shapes).rename_geometry(
        "g"
    ).to_parquet(query.root / "r.parquet")
    join = f"read_netcdf('g') JOIN 'r.parquet' ON {relation.format('ST_Point(lon360(lon), lat)')}"
    for sql in (
        f"SELECT name, t, count(*), count(v), sum(v) FILTER (v > 3), max(v), round(stddev(v), 9), "
        f"round(weighted_avg(v, lat), 9) FROM {join} GROUP BY ALL",
        f"SELECT count(*), sum(v) FROM {join} WHERE name = 'none'",
        f"SELECT name, median(v), min(ST_Area(g)) FROM {join} WHERE t = 1 GROUP BY ALL",
        f"SELECT name, lon, lat, v FROM {join}",
    ):
        assert "'none'" in sql or "REGIONS_NETCDF" in query.succeed(f"EXPLAIN {sql}").stdout
        assert query.tuples(f"{sql} ORDER BY ALL") == query.tuples(f"SET beacon_reductions = false; {sql} ORDER BY ALL")
