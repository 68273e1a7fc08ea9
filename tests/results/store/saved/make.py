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


def main():
    examples = runpy.run_path(str(HERE.parents[1] / "conftest.py"))
    path = HERE / f"{version('discrepant')}.zip"
    with zipfile.ZipFile(path, "x", zipfile.ZIP_DEFLATED, compresslevel=9) as archive:
        for kind in examples["MAKERS"]:
            result = examples["made"](kind)
            answers = {"summary": result.summary()}
            if isinstance(result, ScreenResult):
                new = examples["field_data"]().head(3)
                answers["new"] = new.to_dict("list")
                answers["predicted"] = result.predict(new).to_dict("list")
            archive.writestr(f"{kind}.nc", netcdf_bytes(result))
            archive.writestr(f"{kind}.json", json.dumps(answers))


if __name__ == "__main__":
    main()
