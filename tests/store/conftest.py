import dataclasses

import numpy as np
import pandas as pd
import pytest
import xarray as xr


def _assert_same(found, expected):
    if isinstance(expected, np.generic):
        expected = expected.item()
    assert type(found) is type(expected)
    match expected:
        case pd.DataFrame():
            pd.testing.assert_frame_equal(found, expected, check_exact=True, check_freq=False)
        case pd.Series():
            pd.testing.assert_series_equal(found, expected, check_exact=True, check_freq=False)
        case xr.Dataset() | xr.DataArray() | xr.DataTree():
            xr.testing.assert_identical(found, expected)
        case np.ndarray():
            np.testing.assert_array_equal(found, expected, strict=True)
        case dict():
            _assert_same(tuple(found.items()), tuple(expected.items()))
        case tuple() | list():
            for pair in zip(found, expected, strict=True):
                _assert_same(*pair)
        case _ if dataclasses.is_dataclass(expected):
            for field in dataclasses.fields(expected):
                if field.metadata.get("saved", True):
                    _assert_same(getattr(found, field.name), getattr(expected, field.name))
        case _:
            np.testing.assert_equal(found, expected)


@pytest.fixture(scope="session")
def assert_same():
    """Asserts that two values are equal in content, order and type, to any depth."""
    return _assert_same
