"""The findings by cell of several variables, brought together."""

import pandas as pd
import xarray as xr


def as_one_dataset(fields: dict[str, xr.Dataset]) -> xr.Dataset:
    first, *others = fields.values()
    if not others:
        return first
    shape = first.verdict.shape
    if all(each.coords.equals(first.coords) and each.verdict.shape == shape for each in others):
        names = pd.Index(list(fields), name="variable", dtype=object)
        return xr.concat([first, *others], names, combine_attrs="drop_conflicts")
    return xr.Dataset.from_dataframe(as_one_table(fields).rename_axis("cell"))


def as_one_table(fields: dict[str, xr.Dataset]) -> pd.DataFrame:
    frames = {}
    for name, cells in fields.items():
        cells = cells.drop_dims("member", errors="ignore")
        dims = cells.verdict.dims
        frame = cells.to_dataframe(dims) if dims else cells.expand_dims("cell").to_dataframe()
        frames[name] = frame.reset_index(drop=not dims)
    if len(frames) == 1:
        return next(iter(frames.values()))
    return pd.concat(frames, names=["variable"]).reset_index(0).reset_index(drop=True)
