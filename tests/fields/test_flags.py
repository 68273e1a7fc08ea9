"""Quality flags are honoured where they say good or bad, and otherwise refused by name."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from numpy.testing import assert_array_equal

from discrepant.core.errors import InputError

QARTOD = {
    "flag_values": [1, 2, 3, 4, 9],
    "flag_meanings": "PASS NOT_EVALUATED SUSPECT FAIL MISSING",
}


def flagged(codes, name="t_qc", **attrs):
    t = xr.DataArray(np.arange(1.0, 5), dims="x", attrs={"ancillary_variables": f"error {name}"})
    return xr.Dataset({"t": t, name: ("x", codes, attrs)})


def kept(matched, observed, **options):
    runs = xr.DataArray(np.ones((3, 4)), dims=("member", "x"), name="t")
    return matched(runs, observed, **options).observed.dropna("x").values.tolist()


@pytest.mark.parametrize("kind", ["i1", "S1"])
def test_bad_values_are_left_out_and_doubtful_ones_are_the_users_choice(matched, kind):
    assert kept(matched, flagged(np.array([1, 4, 2, 9]).astype(kind), **QARTOD)) == [1, 3]
    doubtful = flagged(np.array([1, 3, 4, 1]).astype(kind), **QARTOD)
    with pytest.raises(InputError, match=r"3 \(suspect\).*--missing t_qc=3"):
        kept(matched, doubtful)
    assert kept(matched, doubtful, missing="t_qc=3") == [1, 4]
    assert kept(matched, doubtful, missing="t_qc=not 3,not 4") == [1, 2, 3, 4]


def test_bits(matched):
    attrs = {"flag_masks": [1, 2], "flag_meanings": "not_missing hardware_failure"}
    assert kept(matched, flagged([0, 2, 3, 1], **attrs), missing="t_qc=not 1") == [1, 4]


def test_flags_of_another_kind_or_of_no_variable_apply_only_if_asked(matched):
    sensors = flagged([1, 2, 1, 2], "side", flag_values=[1, 2], flag_meanings="port starboard")
    assert kept(matched, sensors) == [1, 2, 3, 4]
    sensors.t.attrs.clear()
    assert kept(matched, sensors, missing={"side": 2}) == [1, 3]


def test_the_flags_of_a_track_in_a_file(make, matched, tmp_path):
    days = pd.date_range("2001-01-01", periods=4)
    places = {"lat": ("x", [0, 10, 20, 30]), "lon": ("x", [5, 5, 5, 5]), "time": ("x", days)}
    flagged([1, 4, 1, 1], **QARTOD).assign_coords(places).to_netcdf(tmp_path / "track.nc")
    runs = make.members(make.globe(30).expand_dims(time=days))
    assert_array_equal(matched(runs, tmp_path / "track.nc").observed, [1, np.nan, 3, 4])
