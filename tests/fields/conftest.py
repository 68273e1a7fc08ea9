"""Small fields to test with, and a short way to match them."""

import json
from dataclasses import dataclass

import numpy as np
import pytest
import xarray as xr
from typer.testing import CliRunner

from discrepant.cli.app import app
from discrepant.core.errors import InputError
from discrepant.core.notes import Notes
from discrepant.ensemble import api
from discrepant.fields.match import match

MONTH_DAYS = np.array([31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31])


@dataclass
class Outcome:
    variables: list
    notes: str

    def __getattr__(self, name):
        return getattr(self.variables[0], name)

    @property
    def runs(self):
        """The members, labelled like the observation."""
        template = self.observed.expand_dims(member=len(self.labels))
        return template.copy(data=self.members[:, :].reshape(template.shape))


@pytest.fixture(scope="session")
def matched():
    def run(ensemble, observations, workers=1, ancillary=(), **options):
        notes = Notes()
        found = match(ensemble, observations, options, notes, ancillary=ancillary, workers=workers)
        return Outcome(found, "\n".join(notes))

    return run


@pytest.fixture
def command(monkeypatch):
    """`discrepant check` as typed. It gives the JSON that is printed, and the result's `cells`."""
    check, results = api.check, []

    def keeping(*arguments, **options):
        results.append(check(*arguments, **options))
        return results[-1]

    def run(*words):
        typed = ["check", *map(str, words), "--json", "--workers", "1"]
        outcome = CliRunner().invoke(app, typed, catch_exceptions=False)
        if outcome.exit_code == 2:
            raise InputError(outcome.stderr)
        return json.loads(outcome.stdout) | {"cells": results[-1].cells}

    monkeypatch.setattr(api, "check", keeping)
    return run


@pytest.fixture(scope="session")
def make():
    return Make


class Make:
    @staticmethod
    def members(field, count=3):
        """An ensemble of copies."""
        if isinstance(field, xr.DataArray):
            return field.expand_dims(member=count)
        data = [name for name in field.data_vars if not name.endswith(("bnds", "bounds", "area"))]
        return field.assign({name: field[name].expand_dims(member=count) for name in data})

    @staticmethod
    def grid(lat, lon, values=1.0, units="K"):
        values = np.broadcast_to(values, (len(lat), len(lon))).astype(float)
        return xr.DataArray(values, {"lat": lat, "lon": lon}, ["lat", "lon"], "t", {"units": units})

    @classmethod
    def globe(cls, step, values=1.0, units="K"):
        lat, lon = np.arange(-90 + step / 2, 90, step), np.arange(step / 2, 360, step)
        return cls.grid(lat, lon, values, units)

    @staticmethod
    def monthly(values, start="2000-01", stamp=0.5, bounds=True, units="K"):
        """Monthly means in the no-leap calendar, undecoded, stamped at a share of each month."""
        values = np.asarray(values, float)
        year, month = map(int, start.split("-"))
        lengths = MONTH_DAYS[np.arange(month - 1 + len(values)) % 12]
        edges = np.append(0.0, lengths.cumsum())[month - 1 :]
        attrs = {"units": f"days since {year:04}-01-01", "calendar": "noleap"}
        dims = ["time", *(["site"] if values.ndim == 2 else [])]
        time = edges[:-1] + stamp * np.diff(edges)
        dataset = xr.Dataset(
            {"t": (dims, values, {"units": units})}, {"time": ("time", time, attrs)}
        )
        if bounds:
            dataset["time_bnds"] = ("time", "nv"), np.column_stack([edges[:-1], edges[1:]])
            dataset.time.attrs["bounds"] = "time_bnds"
        return dataset

    @staticmethod
    def scalar(value=1.0, units="K"):
        return xr.DataArray(value, name="t", attrs={"units": units})
