from discrepant.core.progress import progress_bar


def test_no_bar_is_drawn_into_a_file_even_with_colour_forced(capfd, monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")
    with progress_bar("Working") as report:
        report(0.5)
    assert capfd.readouterr() == ("", "")
