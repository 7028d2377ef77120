"""Runs every benchmark, or the named ones, and exits 1 if a figure misses its target."""

import os
import pkgutil
import platform
import sys
import tempfile
from importlib import import_module
from pathlib import Path

PREFIX = "bench_"


def main(wanted):
    modules = pkgutil.iter_modules([str(Path(__file__).parent)])
    known = [each.name.removeprefix(PREFIX) for each in modules if each.name.startswith(PREFIX)]
    if unknown := set(wanted) - set(known):
        return f"No benchmark is named {', '.join(unknown)}. Choose from: {', '.join(known)}."
    print(f"{platform.platform()}, {os.cpu_count()} cores, Python {platform.python_version()}")
    missed = 0
    for name in wanted or known:
        module = import_module(f"{__package__}.{PREFIX}{name}")
        print(f"\n{name}: {module.__doc__.splitlines()[0]}", flush=True)
        with tempfile.TemporaryDirectory(prefix="hive-bench-") as scratch:
            for figure in module.run(Path(scratch)):
                print(f"  {figure}", flush=True)
                missed += figure.missed
    return f"\n{missed} missed." if missed else 0


sys.exit(main(sys.argv[1:]))
