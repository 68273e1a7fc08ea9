"""The `discrepant` command as a process, which `python -m discrepant` runs too."""

import gc
import os
import signal
import sys


def main() -> None:
    try:
        # A batch system ends a job by SIGTERM. Treat it as Ctrl-C, so that the workers end too.
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        # Full collections find nothing while the libraries load, and take a tenth of a short run.
        gc.set_threshold(*gc.get_threshold()[:2], 100)
        _open_closed_streams()
        from discrepant.cli.app import app  # here, so that Ctrl-C while it loads is caught

        app(prog_name="discrepant")
    except KeyboardInterrupt:
        sys.exit(130)


def _open_closed_streams() -> None:
    """Left closed, their numbers would go to the next files opened, and output into those."""
    for name, mode in ("stdin", "r"), ("stdout", "w"), ("stderr", "w"):
        if getattr(sys, name) is None:
            setattr(sys, name, open(os.devnull, mode))  # noqa: SIM115, PTH123
            os.set_inheritable(getattr(sys, name).fileno(), True)


if __name__ == "__main__":
    main()
