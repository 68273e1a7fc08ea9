"""Past a limit the command refuses at once, before it asks for the memory."""

import json
import subprocess
import sys

import netCDF4
import numpy as np
import pandas as pd
import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap")

# Prints what each command says, with half a gigabyte of room beyond the libraries.
UNDER_A_CAP = """
import json, resource, sys
import psutil
from typer.testing import CliRunner
from discrepant import check, constrain, design, screen
from discrepant.cli.app import app

cap = psutil.Process().memory_info().data + 500_000_000
resource.setrlimit(resource.RLIMIT_DATA, (cap, cap))
outcomes = [CliRunner().invoke(app, line.split(), catch_exceptions=False) for line in sys.argv[1:]]
print(json.dumps([[outcome.exit_code, outcome.stderr] for outcome in outcomes]))
"""

PAST_A_LIMIT = {
    "screen huge.csv --observed y --model a": "bytes",
    "screen long.csv --observed y --model a": "rows",
    "screen wide.csv --observed y --model x0": "inputs",
    f"screen field.csv --observed y --model {'a+' * 10_000}a": "characters",
    "check fine.nc --obs fine-obs.nc": "rain",
    "check crowd.nc --obs crowd-obs.nc": "members",
    "design ranges.csv --runs 10000000000": "values",
}


def declare(path, **sizes):
    """A NetCDF file that is small on disk, for its one variable is never written."""
    with netCDF4.Dataset(path, "w") as file:
        for name, size in sizes.items():
            file.createDimension(name, size)
        file.createVariable("rain", "f4", list(sizes), compression="zlib")


def test_input_past_a_limit_is_refused_under_a_memory_cap(folder):
    with (folder / "huge.csv").open("wb") as file:
        file.truncate(2_000_000_000)
    (folder / "long.csv").write_text("a,y\n" + "1,2\n3,5\n" * 300_000)
    wide = pd.DataFrame(np.random.default_rng(0).random((30, 300))).add_prefix("x")
    wide.assign(y=wide.sum(axis=1)).to_csv(folder / "wide.csv", index=False)
    declare(folder / "fine.nc", member=30, y=40_000, x=40_000)
    declare(folder / "fine-obs.nc", y=40_000, x=40_000)
    declare(folder / "crowd.nc", member=5_000_000, y=50, x=50)
    declare(folder / "crowd-obs.nc", y=50, x=50)

    command = [sys.executable, "-c", UNDER_A_CAP, *PAST_A_LIMIT]
    outcomes = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)

    for what, (status, message) in zip(PAST_A_LIMIT.values(), outcomes, strict=True):
        assert status == 2
        assert what in message
        assert "more than the limit" in message
