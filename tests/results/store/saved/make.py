"""Keep a result of each kind as this release saves it: `python tests/results/store/saved/make.py`.

Run it for each release that changes what is saved. Never remake the archive of a released version.
"""

import json
import runpy
import zipfile
from importlib.metadata import version
from pathlib import Path

from discrepant import ScreenResult
from discrepant.store.netcdf import netcdf_bytes

HERE = Path(__file__).resolve().parent


def keep(path, results):
    """`results` yields names, each with a result and any new rows for it to predict."""
    with zipfile.ZipFile(path, "x", zipfile.ZIP_LZMA) as archive:
        for name, (result, new) in results:
            answers = {"summary": result.summary()}
            if isinstance(result, ScreenResult):
                answers["new"] = new.to_dict("list")
                answers["predicted"] = result.predict(new).to_dict("list")
            archive.writestr(f"{name}.nc", netcdf_bytes(result))
            archive.writestr(f"{name}.json", json.dumps(answers, default=str))


def usual():
    examples = runpy.run_path(str(HERE.parents[1] / "conftest.py"))
    for kind in examples["MAKERS"]:
        yield kind, (examples["made"](kind), examples["field_data"]().head(3))


def others():
    for name, make in runpy.run_path(str(HERE / "others.py"))["OTHERS"].items():
        yield name, make()


if __name__ == "__main__":
    keep(HERE / f"{version('discrepant')}.zip", usual())
    keep(HERE / f"{version('discrepant')}-others.zip", others())
