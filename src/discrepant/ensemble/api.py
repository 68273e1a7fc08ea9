"""The function `check`."""

from copy import deepcopy
from typing import Any, Unpack

from discrepant.core.notes import Notes
from discrepant.core.options import ComparisonOptions, shows_options
from discrepant.core.seeds import Seed, seed_number
from discrepant.ensemble.analysis import analyse, check_settings
from discrepant.ensemble.data.designs import design_table
from discrepant.ensemble.data.prepare import prepare
from discrepant.ensemble.products import combined, for_product, named_products
from discrepant.ensemble.published.algorithms import Statistic
from discrepant.ensemble.result import CheckResult
from discrepant.io.tables import TableSource


@shows_options
def check(
    ensemble: Any,
    observations: Any = None,
    *,
    design: TableSource | None = None,
    level: float = 0.05,
    statistic: str | Statistic = "rmse",
    draws: int | None = None,
    seed: Seed = 0,
    workers: int | None = None,
    progress: bool = True,
    **options: Unpack[ComparisonOptions],
) -> CheckResult:
    """Test whether any setting of a model's parameters reaches the observations, and where not.

    Args:
        ensemble: Runs at settings drawn from the prior. A table with a row a member; NetCDF or
            Zarr files, or an xarray object; or an array whose first axis is the members.
        observations: The same outputs, observed. A table has one row, or a row an output. A list
            or a mapping of files or labelled objects is several products, each tested on its own.
            Against gridded files, a table is of stations or tracks. `targets` can take its place.
        options: What to compare.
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
    products = named_products(observations, ensemble, options)
    results, notes, table = {}, Notes(), None
    if design is not None:
        table = design_table(design, notes, member_dim=options.get("member_dim"))
    for number, (name, product) in enumerate(products.items()):
        own = for_product(options, number, list(products))
        results[name] = analyse(
            prepare(ensemble, product, design=table, workers=workers, notes=deepcopy(notes), **own),
            level=level,
            statistic=statistic,
            draws=draws,
            seed=seed,
            workers=workers,
            progress=progress,
        ).result
    return combined(results) if len(results) > 1 else next(iter(results.values()))
