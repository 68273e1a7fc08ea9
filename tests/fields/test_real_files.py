"""Real files, against means worked out here with netCDF4 and NumPy alone."""

import netCDF4
import numpy as np
import pytest
import xarray as xr
from numpy.testing import assert_allclose

from discrepant.core.notes import Notes
from discrepant.fields.design import read_design
from discrepant.fields.options import Ancillary
from studies import regridding

DAYS = np.array([31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31])
BANDS = np.arange(-90, 91, 30)


def read(path, *names):
    with netCDF4.Dataset(path) as file:
        return [np.ma.filled(file[name][...].astype(float), np.nan) for name in names]


def by_rows(field, lat, reach=(-90, 90)):
    """Band means by brute force: the nearest row's value at each of many latitudes."""
    fine = np.arange(reach[0], reach[1], 0.001) + 0.0005
    rows = np.concatenate(
        [abs(part[:, None] - lat).argmin(axis=1) for part in np.array_split(fine, 50)]
    )
    return by_cells(field.mean(axis=1)[rows], fine, np.cos(np.radians(fine)))


def by_cells(values, lat, area):
    band = np.where(np.isnan(values), -1, np.digitize(lat, BANDS[1:-1]))
    return [
        np.average(values[band == b], weights=area[band == b]) for b in np.unique(band[band >= 0])
    ]


@pytest.fixture
def bands(command, shared_data, tmp_path):
    def run(pattern, variable, *options):
        """A file's band means by the command, as the observations and as each of two members."""
        for member in "ab":
            (tmp_path / member).mkdir(exist_ok=True)
            for path in shared_data.glob(pattern):
                (tmp_path / member / path.name).write_bytes(path.read_bytes())
        files = tmp_path / "a", tmp_path / "b", "--obs", shared_data / pattern
        cells = command(*files, "--var", variable, "--bands", 30, *options)["cells"]
        assert_allclose(cells["mean"], cells.observed, rtol=1e-6)
        return cells

    return run


def test_cam_months_on_an_unstructured_grid(bands, shared_data):
    name = "cam-history/ihesp14.PRECC.12mon.nc"
    rain, lat, area = read(shared_data / name, "PRECC", "lat", "area")
    result = bands(name, "PRECC", "--seasons", "ANN,JJA")
    for row, months in enumerate([slice(12), slice(5, 8)]):
        mean = np.average(rain[months], axis=0, weights=DAYS[months])
        assert_allclose(result.observed[row], by_cells(mean, lat, area))


def test_cam_days_whose_first_record_has_no_length(bands, shared_data):
    name = "cam-history/orig.PRECT.10days.nc"
    rain, lat = read(shared_data / name, "PRECT", "lat")
    result = bands(name, "PRECT")
    assert result.observed.sizes["time"] == 9
    assert_allclose(result.observed.mean("time"), by_rows(rain[1:].mean(axis=0), lat), rtol=1e-4)


def test_a_packed_climatology_in_months(bands, shared_data):
    name = "awkward-files/absolute.nc"
    values, lat = read(shared_data / name, "tem", "lat")
    winter = np.average(values[[11, 0, 1]], axis=0, weights=[31, 31, 28])
    assert_allclose(
        bands(name, "tem", "--seasons", "DJF").observed[0], by_rows(winter, lat), atol=1e-4
    )


def test_a_repeated_seam(bands, shared_data):
    name = "awkward-files/ANN_MEAN.nc"
    values, lat, lon = read(shared_data / name, "OLR", "lat", "lon")
    widths = np.convolve(np.diff(np.r_[lon[-2] - 360, lon]), [0.5, 0.5], "valid")
    zonal = np.average(values[:, :-1], axis=1, weights=widths)
    assert_allclose(bands(name, "OLR").observed, by_rows(zonal[:, None], lat), rtol=1e-5)


def test_a_packed_regional_snapshot(bands, shared_data):
    name = "awkward-files/era5_1995-07-14T12.nc"
    values, lat = read(shared_data / name, "t2m", "latitude")
    assert_allclose(bands(name, "t2m").observed, by_rows(values, lat, (23.875, 50.125)), rtol=1e-6)


def test_months_counted_from_year_zero_and_stamped_at_their_end(bands, shared_data):
    name = "awkward-files/b003_TS_200-299.nc"
    values, lat, date = read(shared_data / name, "TS", "lat", "date")
    month = (date.astype(int) // 100 % 100 - 2) % 12
    summer = np.average(values, axis=0, weights=DAYS[month] * np.isin(month, [5, 6, 7]))
    assert_allclose(
        bands(name, "TS", "--seasons", "JJA").observed[0], by_rows(summer, lat), rtol=1e-5
    )


def test_two_files_that_share_a_month(bands, shared_data):
    pattern = "awkward-files/tas_Amon_HadGEM2*"
    (first,), (second,) = (read(path, "tas") for path in sorted(shared_data.glob(pattern)))
    winters = np.concatenate([first, second[1:]]).reshape(44, 12, 2, 2)[:, :3]
    result = bands(pattern, "tas", "--seasons", "DJF")
    assert list(result.observed.region) == ["90S-60S", "30N-60N"]
    assert_allclose(result.observed[0], winters.mean(axis=(0, 1, 3)))


def test_an_ocean_grid_with_corners_only(bands, shared_data):
    name = "awkward-files/tos_ocean_bipolar_grid.nc"
    values, lat, north, east = read(shared_data / name, "tos", "lat", "lat_bnds", "lon_bnds")
    x, y = np.radians((east - east[..., :1] + 180) % 360 - 180), np.sin(np.radians(north))
    area = abs((x * np.roll(y, 1, -1) - y * np.roll(x, 1, -1)).sum(-1))  # on an equal-area map
    expected = by_cells(*(each[:, 1:-1].ravel() for each in (values[0], lat, area)))
    assert_allclose(bands(name, "tos").observed[0], expected, atol=0.01)


def test_a_rotated_grid(bands, shared_data):
    name = "awkward-files/tas_rotated_grid_EUR11.nc"
    values, rlat, rlon = read(shared_data / name, "tas", "rlat", "rlon")
    y, x = np.meshgrid(np.radians(rlat), np.radians(rlon), indexing="ij")
    pole = np.radians(39.25)
    lat = np.degrees(np.arcsin(np.sin(y) * np.sin(pole) + np.cos(y) * np.cos(x) * np.cos(pole)))
    expected = by_cells(values.ravel(), lat.ravel(), np.cos(y).ravel())
    assert_allclose(bands(name, "tas").observed.squeeze(), expected, rtol=1e-6)


def test_an_unstructured_grid_with_areas_from_another_file(bands, shared_data):
    name, other = "awkward-files/camse_unstructured_grid.nc", "cam-history/ihesp14.PRECC.12mon.nc"
    values, lat = read(shared_data / name, "T850", "lat")
    expected = by_cells(values, lat, *read(shared_data / other, "area"))
    assert_allclose(bands(name, "T850", "--cell-areas", shared_data / other).observed, expected)
    # Voronoi cells are not the spectral elements' own weights, so the means differ a little.
    assert_allclose(bands(name, "T850").observed, expected, atol=0.05)


def test_six_hourly_members_at_one_point(command, shared_data, tmp_path):
    path = shared_data / "awkward-files/atm.20C.hourly6-1990-1995-TS.nc"
    (values,) = read(path, "TS")
    xr.load_dataset(path, decode_times=False).isel(member_id=0).to_netcdf(tmp_path / "obs.nc")
    cells = command(path, "--obs", tmp_path / "obs.nc", "--seasons", "ANN", "--bands", 30)["cells"]
    assert (cells.member[-1], cells.region.item()) == (105, "0-30N")
    values[:, 0] = np.where(np.isnan(values[:, 0]), values[:, 1:124].mean(axis=1), values[:, 0])
    assert_allclose(cells.members.squeeze(), values[:, :-1].mean(axis=1), rtol=1e-7)


@pytest.mark.parametrize(
    ("name", "variable", "cells", "count"),
    [
        ("pr_GPCP_000001-000012_ac.nc", "pr", 1680, 1038),
        ("pr_gpcp_79_07_mseas.nc", "pr", 1680, 1031),
        ("cmap_precip.mon.ltm.nc", "precip", 1660, 1049),
    ],
)
def test_famous_rain_against_three_climatologies(
    command, shared_data, name, variable, cells, count
):
    typed = shared_data / "famous-ppe/ensemble_maps.nc", "--var", "precip"
    typed += "--obs", shared_data / "precip-obs" / name, "--obs-var", variable
    exact, loose = command(*typed), command(*typed, "--error", "10%")
    assert 0 < loose["cells_inconsistent"] < exact["cells_inconsistent"]
    rows = exact["cells"].isel(lat=slice(1, -1))
    untested = cells - rows.observed.count()  # the reference keeps cells that lack some months
    assert 0 <= untested <= 0.05 * cells
    assert count - untested - 1 <= rows.outside.sum() <= count + 1


def test_famous_bands_and_a_months_error(command, matched, shared_data):
    famous, folder = shared_data / "famous-ppe/ensemble_maps.nc", shared_data / "precip-obs"
    result = matched(famous, folder / "pr_GPCP_000001-000012_ac.nc", variables="precip", bands=30)
    assert_allclose((result.runs < result.observed).sum("member"), [99, 100, 0, 1, 100, 100])
    month = folder / "gpcp_cdr_v23rB1_y2019_m01.nc"
    result = matched(famous, month, ancillary=[Ancillary("precip_error")])
    mean = (result.ancillary["precip_error"] * result.area).sum()
    error, lat = read(month, "precip_error", "latitude")
    assert_allclose(mean, np.average(error.mean(axis=1), weights=np.cos(np.radians(lat))))
    assert "2019-01, which is less than a year" in result.notes
    typed = command(famous, "--var", "precip", "--obs", month, "--error", "uniform:precip_error")
    beyond = abs(result.runs - result.observed).min("member") > result.ancillary["precip_error"]
    assert 0 < typed["cells_inconsistent"] <= beyond.sum() < typed["cells_outside_range"]


def test_e3sm_sections_design_and_mislabelled_rain(make, matched, shared_data):
    folder = shared_data / "e3sm-v2-ppe"
    path = folder / "lat_plev_10yr_24x48_DJF.nc"
    result = matched(path, folder / "lat_plev_24x48_DJF_obs.nc", variables="T")
    outside = (result.observed < result.runs.min("member")) | (
        result.observed > result.runs.max("member")
    )
    assert outside.where(result.runs.count("member") == 250).sum() == 567
    design = read_design(path, Notes())
    assert design.index.equals(result.labels)
    assert design.attrs["ranges"]["zmconv_tau"] == (1800, 14400)

    run = xr.load_dataset(folder / "lat_lon_10yr_24x48_DJF_ctrl.nc", decode_times=False)
    runs, observed = (
        make.members(run[["PRECC", "PRECL", "PRECT"]]),
        folder / "lat_lon_24x48_DJF_obs.nc",
    )
    result = matched(runs, observed, variables="PRECT = PRECC + PRECL", obs_units="mm/day")
    assert_allclose(result.runs[0], run.PRECT, rtol=1e-5)
    assert "no units in the ensemble" in matched(runs, observed, variables="PRECT").notes


@pytest.mark.usefixtures("shared_data")
@pytest.mark.parametrize("name", regridding.FILES)
def test_regridding_keeps_a_constant_and_the_integral(name):
    constant, integral, _ = regridding.changes(name, step=5)
    assert constant < 1e-6
    assert abs(integral) < 0.005
