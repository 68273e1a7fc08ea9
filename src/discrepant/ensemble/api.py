"""The function `check`."""

from typing import Any, Unpack

from discrepant.core.seeds import Seed, seed_number
from discrepant.ensemble.analysis import analyse, check_settings
from discrepant.ensemble.data.prepare import prepare
from discrepant.ensemble.options import Options
from discrepant.ensemble.products import combined, for_product, named_products
from discrepant.ensemble.published.algorithms import Statistic
from discrepant.ensemble.result import CheckResult
from discrepant.io.tables import TableSource


def check(
    ensemble: Any,
    observations: Any,
    *,
    design: TableSource | None = None,
    level: float = 0.05,
    statistic: str | Statistic = "rmse",
    draws: int | None = None,
    seed: Seed = 0,
    workers: int | None = None,
    progress: bool = True,
    **options: Unpack[Options],
) -> CheckResult:
    """Test whether any setting of a model's parameters reaches the observations, and where not.

    Args:
        ensemble: Runs at settings drawn from the prior. A table with a row a member; NetCDF or
            Zarr files, or an xarray object; or an array whose first axis is the members.
        observations: The same outputs, observed. A table has one row, or a row an output. A list
            or a mapping of files or labelled objects is several products, each tested on its own.
        variables: The variables or columns to compare, or formulas such as `rain = PRECC + PRECL`.
            By default, all that both sides have.
        obs_variables: Their names in the observations, in the same order, where those differ.
        member_dim: The dimension along which the members lie, or a table's column of labels.
        error: The observation error: "10%", a standard deviation, "sd:NAME", "variance:NAME",
            "uniform:NAME", "lognormal:0.2" or an error model; or a mapping of variables to those.
            By default it is zero.
        error_correlation: "independent", "shared", or a length such as "500km". By default the
            tests allow for any correlation, and are less sensitive for it.
        weights: The members' weights, or the name of a column that holds them.
        exclude: The members to leave out, by label or as a mask.
        log: Whether to test on the log scale, which suits a skewed positive quantity.
        seasons: Compare seasonal means, such as "DJF,JJA". "ANN" is the year.
        period: The years to use, such as "1990:1999".
        bands: Compare the means of zonal bands this many degrees wide.
        boxes: Compare the means of boxes: "NAME=SOUTH:NORTH,WEST:EAST".
        masks: Compare the means of regions given as "FILE:VARIABLE" or as labelled arrays.
        select: Part of another dimension, such as "plev=50000".
        units: What the ensemble really holds, whatever its label says.
        obs_units: The same for the observations.
        cell_areas: The cells' areas, for an unstructured or curvilinear grid that lacks them.
        design: A table with a row a run. Runs whose `from_prior` is false are left out, as they
            are if the ensemble itself has that column.
        level: The chance of a false rejection that each test may have.
        statistic: For Algorithm 3: "rmse", "abs", or a function of two flattened fields.
        draws: For Algorithm 3. By default 5,000; with over 500 cells, from 1,000 down to 100.
        seed: The same seed gives the same result, whatever the number of workers.
        workers: The number of cores to use; by default all.
        progress: Whether to draw a progress bar on a terminal or in a notebook.

    Returns:
        A `CheckResult`.
    """
    seed = seed_number(seed)
    check_settings(level, statistic, draws)
    products = named_products(observations)
    results = {}
    for number, (name, product) in enumerate(products.items()):
        own = for_product(options, number, len(products))
        results[name] = analyse(
            prepare(ensemble, product, design=design, workers=workers, **own),
            level=level,
            statistic=statistic,
            draws=draws,
            seed=seed,
            workers=workers,
            progress=progress,
        ).result
    return combined(results) if len(results) > 1 else next(iter(results.values()))
