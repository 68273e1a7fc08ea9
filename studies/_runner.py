"""Runs the scripts of a folder, each in a process of its own."""

import argparse
import subprocess
import sys
from pathlib import Path


def run_scripts(folder: Path) -> None:
    names = sorted(path.stem for path in folder.glob("[!_]*.py"))
    parser = argparse.ArgumentParser(prog=f"python -m {folder.name}")
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"of: {', '.join(names)}")
    chosen = parser.parse_args().names
    if unknown := sorted(set(chosen) - set(names)):
        parser.error(f"there is no {unknown[0]!r}; choose from {', '.join(names)}")
    failed = []
    for name in chosen or names:
        print(f"\n# {name}\n", flush=True)
        program = f"from {folder.name}.{name} import main; main()"
        if subprocess.run([sys.executable, "-c", program], cwd=folder.parent).returncode:
            failed.append(name)
    sys.exit(f"Failed: {', '.join(failed)}" if failed else 0)
