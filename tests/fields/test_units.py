"""Units and derived variables."""

import numpy as np
import pytest
import xarray as xr
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from discrepant.core.errors import InputError
from discrepant.fields.options import Ancillary
from discrepant.fields.sources.layouts import parse_selection
from discrepant.fields.space.regions import parse_boxes
from discrepant.fields.times.seasons import parse_period, parse_seasons
from discrepant.fields.units import conversion

DAYS = np.array([31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31])


@pytest.mark.parametrize(
    ("value", "units", "expected", "target"),
    [
        (1 / 86400, "kg m-2 s-1", 1, "mm/day"),
        (1 / 86400, "kg/m2/s", 1, "millimeters/day"),
        (1 / 86400, "kg m**-2 s**-1", 1, "mm d-1"),
        (1 / 86400, "kg/(m^2 s)", 1, "mm per day"),
        (1 / 86400, "kg.m⁻².s^(-1)", 1, "mm day^-1"),
        (1 / 86400000, "m/s", 1, "mm/day"),
        (1, "mm/day", 1 / 86400, "kg m-2 s-1"),
        (283.15, "K", 10, "deg C"),
        (283.15, "degK", 10, "degrees_Celsius"),
        (50, "degF", 10, "°C"),
        (10, "celsius", 283.15, "Kelvin"),
        (1, "degC/day", 1, "K d-1"),
        (40, "percent", 40, "%"),
        (0.4, "1", 40, "%"),
        (0.004, "kg/kg", 4, "g kg-1"),
        (0.035, "1", 35, "1e-3"),
        (101300, "Pa", 1013, "mb"),
        (240, "W/m2", 240, "W m-2"),
        (35, "psu", 35, "PSU"),
        (4e-4, "mol mol-1", 400, "ppmv"),
        (0.4, "ppm", 400, "ppb"),
        (35, "psu", 35, "1e-3"),
        (35, "psu", 35, "1"),
        (35, "ppt", 35, "PSU"),
        (1, "kWh/m2", 3.6, "MJ m-2"),
        (1, "ºC/decade", 0.1, "K yr-1"),
        (1, "m w.e. a-1", 1000, "kg m-2 yr-1"),
        (35, "ppt", 35, "g/kg"),
        (2, "kg/m2s", 2, "mm/s"),
        (2, "M/S", 200, "CM/SEC"),
        (2, "GR/KG", 0.002, "KG/KG"),
        (2, "W/M2", 2, "W m -2"),
        (2, "km 2", 2e6, "m2"),
        (2, "geopotential meters", 2, "m"),
        (2, "ms-1", 200, "cm/s"),
        (1, "kgm-2s-1", 1, "mm/s"),
        (2, "uM", 2, "mmol m-3"),
        (2, "m/ka", 2, "mm/yr"),
        (35, "PSS-78", 35, "g/kg"),
        (2, "Sv", 2e6, "m3 s-1"),
        (2, "Sv", 2000, "mSv"),
        (2, "gC/m2/s", 0.002, "kg m-2 s-1"),
        (2, "g C m-2", 20, "kgC/ha"),
        (2, "kg N m-2", 2000, "gN m-2"),
        (300, "DU", 0.13386, "mol m-2"),
        (1, "mm 3h-1", 8, "mm/day"),
        (1, "mm/3hr", 8, "mm/day"),
        (1, "kg m-2 per 6 hours", 4, "mm d^{-1}"),
        (1, "m a-1", 1000, "mm/yr"),
        (10, "mph", 4.4704, "m s-1"),
        (36, "kts", 18.52, "m/s"),
        (283.15, "degrees K", 10, "C"),
        (180, "deg", np.pi, "rad"),
        (0.3, "m3/m3", 300, "L m-3"),
        (10, "dBZ", 10, "dBz"),
    ],
)
def test_units_that_agree(make, matched, value, units, expected, target):
    result = matched(make.members(make.scalar(value, units)), make.scalar(expected, target))
    assert_allclose(result.members, expected, rtol=1e-12)
    assert result.units == target
    assert ("Converted" in result.notes) == (value != expected)


@pytest.mark.parametrize(
    ("units", "target", "cause"),
    [
        ("K", "mm/day", "different things"),
        ("mm", "mm/day", "different things"),
        ("kg m-3", "kg/kg", "different things"),
        ("mol mol-1", "kg kg-1", "different things"),
        ("m3/m3", "g/g", "different things"),
        ("s", "Hz", "different things"),
        ("degree", "1", "different things"),
        ("W m-2 sr-1", "W m-2", "different things"),
        ("gC m-2", "gCO2 m-2", "different things"),
        ("kgC m-2", "mm", "different things"),
        ("ppbv", "ug/kg", "different things"),
        ("blorps", "K", "'blorps' is not a known unit"),
    ],
)
def test_units_that_do_not(make, matched, units, target, cause):
    with pytest.raises(InputError, match=cause):
        matched(make.members(make.scalar(1.0, units)), make.scalar(1.0, target))


@pytest.mark.parametrize(
    ("units", "label", "written"),
    [
        ("%", "%2", 4),
        ("%", "percent", 4),
        ("%", "1", 4e-4),
        ("g/kg", "g2 kg-2", 4),
        ("g/kg", "kg2 kg-2", 4e-6),
        ("cm/s", "(m/s)**2", 4e-4),
        ("cm/s", "m/s", 4e-4),
        ("deg C", "K2", 4),
        ("degF", "K^2", 4 / 1.8**2),
    ],
)
def test_a_variance_in_squared_units_or_in_their_root(make, matched, units, label, written):
    observed = xr.Dataset({"t": make.scalar(50.0, units), "v": make.scalar(written, label)})
    errors = [Ancillary("v", squared=True)]
    result = matched(make.members(observed.t), observed, ancillary=errors)
    assert_allclose(result.ancillary["v"], 4)


@pytest.mark.parametrize(
    "declared",
    [
        {"units_metadata": "temperature: difference"},
        {"standard_name": "air_temperature_anomaly"},
        {"long_name": "diurnal temperature range"},
        {"cell_methods": "time: standard_deviation"},
    ],
)
def test_a_difference_of_temperatures_converts_by_scale_alone(make, matched, declared):
    kelvin, fahrenheit = make.scalar(5.0, "K"), make.scalar(9.0, "degF")
    for ours, theirs in (declared, {}), ({}, declared):
        result = matched(make.members(kelvin.assign_attrs(ours)), fahrenheit.assign_attrs(theirs))
        assert_allclose(result.members, 9)


def test_a_temperature_plus_a_difference_has_one_change_of_zero(make, matched):
    warming = make.scalar(2.0).assign_attrs(units_metadata="temperature: difference")
    ensemble = make.members(xr.Dataset({"t": make.scalar(283.15), "dt": warming}))
    assert_allclose(matched(ensemble, make.scalar(12.0, "degC"), variables="t + dt").members, 12)


def test_fluxes_that_declare_opposite_signs(make, matched):
    up = make.scalar(80.0, "W m-2").assign_attrs(positive="up")
    result = matched(make.members(up), up.copy(data=-81.0).assign_attrs(positive="down"))
    assert_allclose(result.members, -80)
    assert "Turned the sign" in result.notes
    up, down = (
        make.scalar(value, "W m-2").assign_attrs(standard_name=f"surface_{way}_latent_heat_flux")
        for way, value in (("upward", 80.0), ("downward", -81.0))
    )
    assert_allclose(matched(make.members(up), down).members, -80)


def test_flags_are_not_amounts(make, matched):
    observed = xr.Dataset({"t": make.scalar(), "qc": ((), 2, {"flag_values": [1, 2]})})
    assert [each.name for each in matched(make.members(observed), observed).variables] == ["t"]
    with pytest.raises(InputError, match="holds flags"):
        matched(make.members(observed), observed, variables="qc")
    assert matched(make.members(observed), observed, variables="qc == 2").observed == 1


def test_monthly_totals_convert_by_each_months_length(make, matched):
    rate, totals = make.monthly([2] * 12, units="mm/day"), make.monthly(2 * DAYS, units="mm/month")
    assert_allclose(matched(make.members(rate), totals).members[0], 2 * DAYS)
    assert_allclose(matched(make.members(totals), rate).members, 2)


def test_units_on_one_side_are_taken_as_the_same(make, matched):
    ensemble = make.members(make.globe(30, 288.0, ""))
    result = matched(ensemble, make.globe(30, 286.0, "K"))
    assert "no units in the ensemble, and was taken to be in K" in result.notes


@pytest.mark.parametrize(("value", "units"), [(3.0, "mm/day"), (3 / 86400, "kg m-2 s-1")])
def test_a_wrong_label_is_overridden(make, matched, value, units):
    ensemble, observed = (
        make.members(make.globe(30, value, units)),
        make.globe(30, 3.0, "kg m-2 s-1"),
    )
    for override in "mm/day", "t=mm/day", {"t": "mm/day"}:
        assert_allclose(matched(ensemble, observed, obs_units=override).members, 3)


def test_rounding_in_a_conversion_is_not_a_difference(make, matched):
    ice = make.members(make.globe(20, 271.35).astype("f4"))
    result = matched(ice, make.globe(10, -1.8, "degC"))
    assert (result.members == result.observed.values.ravel()).all()


def test_derived_variables(make, matched):
    ensemble = make.members(
        xr.Dataset(
            {
                "PRECC": ((), 1 / 86_400_000, {"units": "m/s"}),
                "PRECL": ((), 2.0, {"units": "mm/day"}),
                "TS": ((), 290.0, {"units": "K"}),
                "T2": ((), 287.0, {"units": "K"}),
            }
        )
    )
    rain = make.scalar(3.0, "mm/day").rename("precip")
    result = matched(ensemble, rain, variables="rain = PRECC + PRECL")
    assert (result.name, result.members[0, 0]) == ("rain", pytest.approx(3))
    assert_allclose(matched(ensemble, rain, variables="PRECC * 86400000 + 2").members, 3)
    assert_allclose(matched(ensemble, make.scalar(3.0, "degC"), variables="TS - T2").members, 3)
    with pytest.raises(InputError, match="Did you mean 'PRECL'"):
        matched(ensemble, rain, variables="PRECC + PRECLL")


def test_a_formula_is_computed_before_the_mean_and_keeps_gaps(make, matched):
    record = make.monthly(np.tile([[1, 1], [-1, -1]], (6, 1)))
    record.t[:, 1] = np.nan
    observed = xr.DataArray([1.0, 1.0], dims="site", name="y")
    assert_allclose(
        matched(make.members(record), observed, variables="t^2").members[0], [1, np.nan]
    )
    assert np.isnan(matched(make.members(record), observed, variables="t > 0").members[0, 1])


WORDS = [*"-+*/^():,=. 0129eNSEW%°", "kg", "m", "s", "K", "degC", "per", "DJF", "1e99", "nan", "é"]


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.lists(st.sampled_from(WORDS), max_size=10).map("".join))
def test_the_parsers_answer_or_refuse(text):
    for target in "mm/day", "K", "1":
        change = conversion(text, target)
        assert change is None or 0 < change.scale < np.inf
    parsers = (
        parse_period,
        parse_selection,
        lambda t: parse_boxes([t]),
        lambda t: parse_seasons([t]),
    )
    for parse in parsers:
        try:
            assert parse(text) is not None
        except InputError:
            continue
