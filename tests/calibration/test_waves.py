import pandas as pd
import pytest

from discrepant.calibration.parameters.waves import as_next_wave


@pytest.mark.parametrize(
    ("labels", "following"),
    [
        ([3, 9, 4], [10, 11]),
        (["run_008", "default", "run_009"], ["run_010", "run_011"]),
        (["r9i1p1", "r10i1p1", "r1i1p1"], ["r11i1p1", "r12i1p1"]),
        (["low", "middle", "high"], ["new_1", "new_2"]),
        (None, [3, 4]),
    ],
)
def test_the_next_wave_continues_the_designs_labels(labels, following):
    design = pd.DataFrame({"a": [0.1, 0.5, 0.9], "batch": 2} | ({"run": labels} if labels else {}))
    wave = as_next_wave(pd.DataFrame({"a": [0.2, 0.3]}), design)
    assert wave.index.tolist() == following
    assert wave.to_dict("list") == {"a": [0.2, 0.3], "batch": [3, 3], "from_prior": [False] * 2}
