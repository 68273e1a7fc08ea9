"""`python -m benchmarks [NAME...]` runs the named benchmarks, or all of them."""

from pathlib import Path

from studies._runner import run_scripts

run_scripts(Path(__file__).resolve().parent)
