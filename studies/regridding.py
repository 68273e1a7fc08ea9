"""How well regridding from three real grids keeps a constant and the area integral."""

import numpy as np
import xarray as xr

from discrepant.core.notes import Notes
from discrepant.fields.match import match
from studies._common import DATA

FILES = {
    "T850": "camse_unstructured_grid.nc",
    "tos": "tos_ocean_bipolar_grid.nc",
    "tas": "tas_rotated_grid_EUR11.nc",
}
STEPS = 1, 2, 5
CONSTANT = 280.0


def solid_angles(name: str, dataset: xr.Dataset) -> np.ndarray:
    """Of each cell, by methods that the product does not use on these files."""
    if name == "T850":  # this history file has the same mesh, and its areas
        return xr.load_dataset(DATA / "cam-history/ihesp14.PRECC.12mon.nc").area.values
    if name == "tas":
        return np.cos(np.radians(dataset.rlat.values))[:, None] * np.radians(0.11) ** 2
    east, north = dataset.lon_bnds.values.astype(float), dataset.lat_bnds.values.astype(float)
    x, y = np.radians((east - east[..., :1] + 180) % 360 - 180), np.sin(np.radians(north))
    angles = abs((x * np.roll(y, 1, -1) - y * np.roll(x, 1, -1)).sum(-1)) / 2
    angles[:, [0, -1]] = 0  # the seam
    return angles


def changes(name: str, step: float) -> tuple[float, float, float]:
    """On a global map: the changes in a constant and in the integral, and the area untested."""
    dataset = xr.load_dataset(DATA / "awkward-files" / FILES[name], decode_times=False)
    field = dataset[name]
    runs = [dataset, dataset.assign({name: field.copy(data=0 * field.values + CONSTANT)})]
    places = {"lat": np.arange(step / 2 - 90, 90, step), "lon": np.arange(step / 2, 360, step)}
    observed = xr.DataArray(CONSTANT, places, list(places), name)
    (result,) = match(runs, observed, {"variables": name}, Notes(), workers=1)
    real, constant = result.members[:, :]
    before = np.nansum(field.values.squeeze() * solid_angles(name, dataset)) / (4 * np.pi)
    after = np.nansum(real * result.area.values.ravel())
    untested = result.area.where(result.observed.isnull()).sum() / result.area.sum()
    return np.nanmax(abs(constant / CONSTANT - 1)), after / before - 1, float(untested)


def main() -> None:
    print(f"| file | constant | {' | '.join(f'{step}°' for step in STEPS)} |")
    print("|---|" + "--:|" * (1 + len(STEPS)))
    for name, file in FILES.items():
        constants, *shares = zip(*(changes(name, step) for step in STEPS), strict=True)
        cells = " | ".join(
            f"{change:.3%}, {lost:.1%}" for change, lost in zip(*shares, strict=True)
        )
        print(f"| {file} | {max(constants):.1e} | {cells} |")
