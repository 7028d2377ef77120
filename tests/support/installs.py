"""Hive installed as a user would, outside the checkout. It needs a package index."""

import subprocess
import sys
from pathlib import Path

CHECKOUT = Path(__file__).parents[2]
_PIP = [sys.executable, "-m", "pip", "-qq", "--disable-pip-version-check"]


def build_wheel(folder):
    subprocess.run([*_PIP, "wheel", "--no-deps", "-w", folder, CHECKOUT], check=True)
    [wheel] = folder.glob("*.whl")
    return wheel


def install(requirement, folder):
    """Gives the bin folder of a new environment that holds nothing else, not even pip."""
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder], check=True)
    subprocess.run([*_PIP, "--python", folder / "bin/python", "install", requirement], check=True)
    return folder / "bin"
