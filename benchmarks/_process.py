"""Time and memory of a whole process."""

import contextlib
import subprocess
import sys
import time
from pathlib import Path

import psutil

COMMAND = "-m", "discrepant"


def measure(arguments: tuple[str, ...], folder: Path) -> tuple[float, float]:
    """Seconds, and the greatest sum of resident bytes over a process and all its workers."""
    start, peak = time.perf_counter(), 0
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
    process = psutil.Popen([sys.executable, *arguments], cwd=folder, **quiet)
    while process.poll() is None:
        with contextlib.suppress(psutil.NoSuchProcess):
            family = [process, *process.children(recursive=True)]
            peak = max(peak, sum(each.memory_info().rss for each in family))
        time.sleep(0.05)
    if process.returncode:
        sys.exit(process.stderr.read().decode())
    return time.perf_counter() - start, peak
