"""The analysis of Johannesson and Lucas (2014), and its nine figures, on the built-in rain model.

Their CAM5 runs are not used, so this has the form of their results and not the numbers.
"""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

import discrepant
from discrepant import figures
from discrepant.examples import precipitation
from studies._common import OUTPUT, print_table

MEMBERS, SHAPE = 1100, (96, 144)


def analyses():
    """The zonal bands with and without error, and the map of the mean over both seasons."""
    runs = precipitation.simulate(precipitation.draw_design(MEMBERS), shape=SHAPE)
    observed = precipitation.observe(shape=SHAPE)
    bands = {
        title: discrepant.check(runs, observed, bands=30, error=error)
        for title, error in (("no error", None), ("10% error", "10%"))
    }
    runs, observed = (each.mean("season", keep_attrs=True) for each in (runs, observed))
    half_width = 0.1 + 0.15 * observed.to_numpy()
    return bands, discrepant.check(runs, observed, error=discrepant.Uniform(half_width))


def draw_p_values(bands, name, axes):
    for ax, (title, result) in zip(axes, bands.items(), strict=True):
        table = result.cells[name].transpose("region", "season").to_pandas()
        ax.imshow(table, cmap="Oranges_r", vmin=-0.5, vmax=0.6, origin="lower", aspect="auto")
        for (row, column), value in np.ndenumerate(table):
            ax.text(column, row, f"{value:.3f}", ha="center", va="center")
        ax.set_xticks(range(table.shape[1]), table.columns)
        ax.set_yticks(range(len(table)), table.index)
        ax.set_title(title)


def draw_nulls(bands, axes):
    for ax, (title, result) in zip(axes, bands.items(), strict=True):
        figures.null_distributions(result, axes=[ax])
        ax.set_ylabel(title)


def drawings(bands, whole):
    """For each of the report's figures: its title, its rows and columns, and how to draw it."""
    exact, erring = bands.values()
    every_band, two_cells = exact.samples.cell.values, whole.samples.cell.values[[0, -1]]
    summaries, measures = ("mean", "spread", "observed", "error"), ("emd", "bhattacharyya", "kl")
    return [
        ("Members and observations", (2, 2), lambda a: figures.maps(whole, summaries, axes=a)),
        ("Zonal bands", (1, 2), lambda a: figures.profiles(exact, axes=a)),
        ("Each band", (4, 3), lambda a: figures.histograms(exact, cells=every_band, axes=a)),
        ("Algorithm 2's p-values", (1, 2), lambda a: draw_p_values(bands, "p_published", a)),
        ("With 10% error", (4, 3), lambda a: figures.histograms(erring, cells=every_band, axes=a)),
        ("T_ABS p-values", (1, 2), lambda a: draw_p_values(bands, "p_absolute", a)),
        ("T_RMSE over the 12 means", (1, 2), lambda a: draw_nulls(bands, a)),
        ("Two grid cells", (1, 2), lambda a: figures.histograms(whole, cells=two_cells, axes=a)),
        ("Three distances", (3, 1), lambda a: figures.maps(whole, measures, axes=a)),
    ]


def main() -> None:
    bands, whole = analyses()
    OUTPUT.mkdir(exist_ok=True)
    for number, (title, (rows, columns), draw) in enumerate(drawings(bands, whole), 1):
        size = min(6 * columns, 11), 0.6 + (2.2 if rows > 3 else 3) * rows
        figure, axes = plt.subplots(rows, columns, figsize=size, layout="constrained")
        draw(axes.ravel())
        figure.suptitle(f"Figure {number}. {title}")
        figure.savefig(OUTPUT / f"check-figure-{number}.png", dpi=100)
        plt.close(figure)

    table = pd.DataFrame(
        {
            f"{test}, {title}": result.cells[name].to_series()
            for title, result in bands.items()
            for test, name in (("Algorithm 2", "p_published"), ("T_ABS", "p_absolute"))
        }
    )
    print_table(
        f"p-values of the band means, from {MEMBERS:,} members",
        (
            {"mean": " ".join(at)} | row.map("{:.3f}".format).to_dict()
            for at, row in table.iterrows()
        ),
    )
    print()
    for title, result in bands.items():
        scalar, absolute = table[f"Algorithm 2, {title}"], table[f"T_ABS, {title}"]
        ratio = (absolute / scalar)[scalar > 0]
        print(
            f"- With {title}: {np.sum(scalar == 0)} of Algorithm 2's p-values are 0, and the least "
            f"is {scalar.min():.2g}. T_ABS gives {ratio.min():.1f} to {ratio.max():.1f} times "
            f"the others. T_RMSE gives p = {result.diagnostic.p_value.item():.2g}."
        )
    emd = whole.cells.emd.mean("lon")
    print(f"- The earth mover's distance is greatest at latitude {emd.idxmax().item():.0f}.")
    print("\nThe figures are in studies/output.")
