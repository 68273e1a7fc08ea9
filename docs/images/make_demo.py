"""Draw demo.png from the results of the demo: `python docs/images/make_demo.py`."""

from pathlib import Path

import matplotlib.pyplot as plt

from discrepant import figures
from discrepant.examples.demo import check_precipitation, screen_plant
from discrepant.report.plots.style import style


def main() -> None:
    rain, plant = check_precipitation(0).result, screen_plant(0).result
    with style(alone=True):
        figure = plt.figure(figsize=(11, 2.75), layout="constrained")
        left, right = figure.subfigures(1, 2, width_ratios=[1, 1.4], wspace=0.03)
        left.suptitle("check: where does no run match the rain?", size=12)
        right.suptitle("screen: which inputs does a solar model mishandle?", size=12)
        inputs, curve = right.subplots(1, 2, width_ratios=[1, 1.25])
        unused = plt.figure().add_subplot()
        figures.maps(rain, "significance", axes=[left.subplots(), unused])
        figures.inclusion(plant, axes=[inputs, unused])
        figures.effect_curves(plant, inputs=plant.flagged[0], axes=curve)
        figure.savefig(Path(__file__).with_name("demo.png"), dpi=140)


if __name__ == "__main__":
    main()
