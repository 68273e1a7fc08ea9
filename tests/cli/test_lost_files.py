"""No verb replaces or removes a file that it read, or the runs that it asked for."""

import pandas as pd
import pytest

import discrepant

CHECK = "check", "runs.csv", "--obs", "obs.csv", "--draws", "100", "--workers", "1"
CONSTRAIN = "constrain", "runs.csv", "--obs", "obs.csv", "--error", "0.05", "--workers", "1"


@pytest.fixture(autouse=True)
def _no_figures(monkeypatch):
    monkeypatch.setattr("discrepant.store.folder.report_html", lambda result: str(result.notes))


@pytest.fixture
def wave(run, folder):
    assert run(*CONSTRAIN, "--design", "design.csv", "--out", "wave").exit_code == 0
    return folder / "wave"


@pytest.mark.filterwarnings("default::UserWarning")
def test_the_next_wave_is_the_design_of_the_next_call(run, wave):
    before = (wave / "next_wave.csv").read_bytes()
    made = pd.read_csv(wave / "next_wave.csv", index_col=0)
    pd.DataFrame({"u": made["p"] + made["q"], "v": made["p"] - made["q"]}).to_csv("runs.csv")
    done = run(*CONSTRAIN, "--design", "wave/next_wave.csv", "--out", "wave")
    assert (wave / "next_wave.csv").read_bytes() == before
    assert len(pd.read_csv(wave / "next_wave-2.csv")) == 20
    assert "next_wave-2.csv" in done.stderr
    assert "later wave alone" in " ".join(discrepant.load(wave).notes)
    assert "next_wave-2.csv" in (wave / "report.html").read_text()


def test_a_next_wave_outlives_later_results_and_is_never_written_twice(run, wave):
    before = (wave / "next_wave.csv").read_bytes()
    discrepant.load(wave).save(wave)
    assert run(*CHECK, "--out", "wave").exit_code == 0
    assert {path.name: path.read_bytes() for path in wave.glob("next*")} == {
        "next_wave.csv": before
    }
    assert not (wave / "influence.csv").exists()


def test_a_table_that_was_read_by_any_path_is_kept(wave, folder, monkeypatch, subtests):
    monkeypatch.setenv("HOME", str(folder))
    (folder / "linked").symlink_to("wave")
    other = discrepant.check("runs.csv", "obs.csv", draws=100, workers=1)
    result = discrepant.load(wave)
    table = wave / "plausible_settings.csv"
    (folder / "link.csv").symlink_to(table)
    for path in table, f"~/wave/../wave/{table.name}", f"linked/{table.name}", "link.csv":
        with subtests.test(str(path)):
            table.unlink(missing_ok=True)
            result.save(wave)
            before = table.read_bytes()
            discrepant.check(path, {"p": 0.5, "q": 0.5}, draws=10, workers=1)
            other.save("linked")
            other.save(wave)
            assert table.read_bytes() == before
