"""Regridding from unstructured and curvilinear grids."""

import numpy as np
import pytest
import xarray as xr
from numpy.testing import assert_allclose
from scipy.spatial import KDTree, SphericalVoronoi

from discrepant.fields.space.grids import Scattered
from discrepant.fields.space.outlines import inferred_corners
from discrepant.fields.space.polygons import shares_within
from discrepant.fields.space.sphere import from_vectors, polygon_areas, unit_vectors


@pytest.fixture(scope="module")
def voronoi():
    """An irregular mesh, with a cell over each pole, and its areas by another method."""
    points = np.random.default_rng(0).normal(size=(600, 3))
    cells = SphericalVoronoi(points / np.linalg.norm(points, axis=1, keepdims=True))
    cells.sort_vertices_of_regions()
    table = np.full((600, max(map(len, cells.regions))), -1)
    for row, region in zip(table, cells.regions, strict=True):
        row[: len(region)] = region
    return cells, table


def corners(voronoi):
    cells, table = voronoi
    return [np.append(each, np.nan)[table] for each in from_vectors(cells.vertices)]


def bounds(edges):
    return np.column_stack([edges[:-1], edges[1:]])


def test_overlaps_against_counting_points(voronoi):
    rows, columns = (
        bounds(np.array([90.0, 70, 10, -50, -90])[::-1]),
        bounds(np.arange(-45.0, 316, 90)),
    )
    shares = shares_within(*corners(voronoi), rows, columns).toarray()
    assert_allclose(shares.sum(axis=1), 1)
    areas = voronoi[0].calculate_areas()
    exact = np.outer(np.diff(np.sin(np.radians(rows))), np.radians(np.diff(columns))).ravel()
    assert_allclose(areas @ shares, exact, rtol=3e-4)

    count = np.arange(600_000)
    lat, lon = np.degrees(np.arcsin(1 - (2 * count + 1) / len(count))), count * 137.50776405
    cell = KDTree(voronoi[0].points).query(unit_vectors(lat, lon))[1]
    box = 4 * np.digitize(lat, rows[1:, 0]) + ((lon + 45) % 360 // 90).astype(int)
    counted = np.bincount(16 * cell + box, minlength=shares.size).reshape(shares.shape)
    expected = areas[:, None] * shares / (4 * np.pi) * len(count)
    assert (abs(counted - expected) < 3 + np.sqrt(expected)).all()  # a lattice beats chance


def written(form, voronoi):
    (cells, table), ends = voronoi, corners(voronoi)
    lat, lon = from_vectors(cells.points)
    nodes = from_vectors(cells.vertices)
    if form == "cf":
        parts = {"lat": lat, "lon": lon, "lat_bnds": ends[0], "lon_bnds": ends[1]}
    elif form == "scrip":
        names = (f"grid_{part}_{way}" for part in ("center", "corner") for way in ("lat", "lon"))
        parts = dict(zip(names, (lat, lon, *ends), strict=True))
    elif form == "mpas":
        parts = {
            "latCell": np.radians(lat),
            "lonCell": np.radians(lon),
            "verticesOnCell": table + 1,
        }
    else:
        parts = {"lat": lat, "lon": lon, "faces": table}
    mesh = xr.Dataset({name: (("cell", "nv")[: each.ndim], each) for name, each in parts.items()})
    if form == "mpas":
        mesh["latVertex"], mesh["lonVertex"] = (("node", np.radians(each)) for each in nodes)
    if form == "ugrid":
        mesh["y"] = "node", nodes[0], {"units": "degrees_north"}
        mesh["x"] = "node", nodes[1], {"units": "degrees_east"}
        mesh["mesh"] = (), 0, {"face_node_connectivity": "faces", "node_coordinates": "x y"}
    return mesh


@pytest.mark.parametrize("form", ["cf", "mpas", "ugrid", "scrip", "grid file", "bare grid file"])
def test_a_mesh_with_corners_keeps_its_integral(make, matched, voronoi, form):
    values, areas = 10 + np.random.default_rng(1).normal(size=600), voronoi[0].calculate_areas()
    runs, options = make.members(xr.DataArray(values, dims="cell", name="t")), {}
    if form.endswith("grid file"):
        stated = {} if "bare" in form else {"area": ("cell", areas)}
        options["cell_areas"] = written("cf", voronoi).assign(stated)
    else:
        runs = written(form, voronoi).assign(t=runs)
    result = matched(runs, make.globe(30, 10.0), **options)
    assert result.observed.shape == (6, 12)
    assert "inferred" not in result.notes
    assert_allclose((result.runs[0] * result.area).sum(), np.average(values, weights=areas), 1e-4)


@pytest.mark.parametrize("options", [{}, {"bands": 45}, {"boxes": "all=-90:90"}])
@pytest.mark.parametrize("form", ["mesh", "map"])
def test_coasts_count_by_the_area_that_is_covered(make, matched, voronoi, form, options):
    rng = np.random.default_rng(1)
    if form == "mesh":
        runs, areas = written("cf", voronoi), voronoi[0].calculate_areas() / (4 * np.pi)
        field = xr.DataArray(rng.uniform(5, 15, 600), dims="cell")
    else:
        runs, field = xr.Dataset(), make.globe(4, rng.uniform(5, 15, (45, 90)))
        areas = np.cos(np.radians(field.lat)) * np.sin(np.radians(2)) / 90
    field = field.where(rng.random(field.shape) < 0.4)
    result = matched(runs.assign(t=make.members(field)), make.globe(30), variables="t", **options)
    assert_allclose((result.runs[0] * result.area).sum(), (field * areas).sum(), 1e-4)
    if not options:
        cover = result.area / (np.cos(np.radians(result.area.lat)) * np.sin(np.radians(15)) / 12)
        assert (result.observed.notnull() == (cover >= 0.5)).all()
        assert "less than half" in result.notes


def test_a_finer_map_goes_onto_the_mesh(make, matched, voronoi):
    fine = make.globe(2)
    fine = (10 + np.sin(np.radians(fine.lat)) * fine).rename("t")
    runs = written("cf", voronoi).assign(t=(("member", "cell"), np.full((2, 600), 10.0)))
    result = matched(runs, fine)
    assert_allclose((result.observed * result.area).sum(), 10, rtol=1e-5)
    assert_allclose(result.observed, 10 + voronoi[0].points[:, 2], atol=0.15)
    zonal = matched(runs, make.globe(30, 10.0).mean("lon"))
    assert_allclose(zonal.members, np.full((2, 6), 10))


def test_stations_in_the_ensemble_take_the_observed_cell(make, matched):
    places = {"lat": ("site", [51.5, -33.9]), "lon": ("site", [-0.1, 151.2])}
    runs = make.members(xr.DataArray([300.0, 200.0], places, "site", "t"))
    assert_allclose(matched(runs, make.globe(10) * make.globe(10).lon).observed, [355, 155])


def test_a_mesh_without_corners_has_its_voronoi_cells(voronoi):
    grid = Scattered({"cell": 600}, from_vectors(voronoi[0].points), None)
    assert_allclose(polygon_areas(*inferred_corners(grid)), voronoi[0].calculate_areas(), 1e-6)


def test_the_cells_of_a_regional_mesh_stay_within_it():
    lat, lon = (each.ravel() for each in np.mgrid[-10:10:0.5, 30:50:0.5])
    sea = np.hypot(lat, lon - 40) > 4
    grid = Scattered({"cell": sea.sum()}, (lat[sea], lon[sea]), None)
    cells = np.cos(np.radians(lat[sea])) * np.radians(0.5) ** 2
    assert_allclose(polygon_areas(*inferred_corners(grid)).sum(), cells.sum(), 0.01)
