"""The public figures: that each draws, and draws the result's own numbers."""

import inspect
import io

import matplotlib as mpl
import matplotlib.pyplot as plt
import numpy as np
import pytest

from discrepant import InputError, figures
from discrepant.report.page import report_html
from discrepant.report.plots.geography import draw_map
from discrepant.report.plots.panel import Panel, draw_all

KIND_FOR = {
    "map": ["maps", "histograms", "null_distributions"],
    "section": ["sections"],
    "bands": ["profiles", "keep_or_drop"],
    "table": ["conflict"],
    "screen": ["inclusion", "effect_curves", "interactions", "fit", "posteriors", "traces"],
    "rdvs": ["reference_distribution"],
    "groups": ["box_plots", "group_inclusion", "group_curves"],
    "repairs": ["repair"],
    "ranking": ["ranking"],
    "comparison": ["before_and_after"],
    "constrain": ["ranges", "pair_plot", "influence", "emulator_validation"],
    "calibrate": [
        "calibrated_ranges",
        "posterior_pairs",
        "output_errors",
        "predictions",
        "flaws",
        "discrepancy_maps",
        "sensitivity",
    ],
}
PUBLIC = [
    name
    for name, function in inspect.getmembers(figures, inspect.isfunction)
    if function.__module__ == figures.__name__
]


@pytest.mark.parametrize("name", PUBLIC)
def test_a_figure_draws_on_the_axes_given(name, result_of):
    function, settings = getattr(figures, name), dict(mpl.rcParams)
    result = result_of(next(kind for kind, names in KIND_FOR.items() if name in names))
    if "ax" in inspect.signature(function).parameters:
        ax = plt.subplot()
        assert function(result, ax=ax) is ax
    else:
        ax = plt.subplot()
        used = function(result, axes=[ax] * 24)
        assert set(used) == {ax}
    assert ax.has_data() or ax.child_axes
    assert plt.get_fignums() == [ax.figure.number]
    assert dict(mpl.rcParams) == settings


def test_a_surface_fills_its_axes(result_of):
    for ax in figures.interactions(result_of("screen")):
        corners = ax.collections[0].get_coordinates().reshape(-1, 2)
        view = np.sort([ax.get_xlim(), ax.get_ylim()]).T
        np.testing.assert_allclose([corners.min(axis=0), corners.max(axis=0)], view, atol=1e-9)


def test_names_stay_text(result_of):
    svg = io.StringIO()
    with mpl.rc_context({"svg.fonttype": "none"}):
        result_of("screen").plot().savefig(svg, format="svg")
    for name in "&lt;b&gt;x&lt;/b&gt;", "$a_$", "[red]", "=1+1":
        assert f">{name}</text>" in svg.getvalue()


def test_the_users_matplotlib_style_does_not_reach_a_report(result_of, folder_of):
    with plt.style.context(["dark_background", "ggplot"]):
        page = report_html(result_of("comparison"))
    assert page == (folder_of("comparison") / "report.html").read_text("utf-8")


def test_each_bar_is_its_own_inputs(result_of):
    result = result_of("screen")
    _, ax = figures.inclusion(result)
    names = [text.get_text().replace("\\", "") for text in ax.get_yticklabels()]
    assert [bar.get_width() for bar in ax.patches] == list(result.inputs.loc[names, "effect"])


def test_a_map_shows_its_own_season_with_units(result_of):
    result = result_of("map")
    for ax, season in zip(figures.maps(result), ["DJF", "JJA"], strict=True):
        assert season in ax.get_title("left")
        (shown,) = ax.images
        np.testing.assert_array_equal(shown.get_array(), result.cells["miss"].sel(season=season))
        assert shown.colorbar.ax.get_ylabel() == "mm/day"


def test_pressure_rises_downward(result_of):
    (ax,) = figures.sections(result_of("section"))
    assert ax.yaxis_inverted()
    assert ax.get_ylabel() == "plev (hPa)"


def test_a_region_across_the_meridian_is_in_one_piece():
    ax, lon = plt.subplot(), np.array([0.0, 5, 350, 355])
    mesh = draw_map(ax, np.array([50.0, 40]), lon, np.array([lon, lon + 1]))
    assert ax.get_xlim() == (-12.5, 7.5)
    assert mesh.get_array().tolist() == [[351, 356, 1, 6], [350, 355, 0, 5]]


@pytest.mark.parametrize("count", [1, 50])
def test_a_panel_keeps_its_size_however_many_there_are(count):
    panel = Panel("empty", lambda ax: None)
    axes = draw_all([panel] * count, None)
    rows, columns = axes[0].get_gridspec().get_geometry()
    assert count <= rows * columns < count + columns
    assert list(axes[0].figure.get_size_inches()) == [columns * panel.width, rows * panel.height]


def test_mistakes_are_named(result_of):
    with pytest.raises(InputError, match="Did you mean 'spread'"):
        figures.maps(result_of("map"), "spred")
    with pytest.raises(InputError, match="2 panels"):
        figures.maps(result_of("map"), axes=plt.subplot())
    with pytest.raises(InputError, match="nothing for this figure"):
        figures.maps(result_of("table"))
