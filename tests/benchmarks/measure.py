"""Figures as ratios within one run, so that they mean the same on any machine."""

import statistics
import subprocess
import time
from dataclasses import dataclass


@dataclass(frozen=True)
class Figure:
    """`value` against `baseline`, which `against` names. A target bounds their ratio."""

    name: str
    value: float
    baseline: float
    unit: str
    against: str
    at_most: float | None = None
    at_least: float | None = None

    @property
    def ratio(self):
        return self.value / self.baseline

    @property
    def missed(self):
        return not (self.at_least or 0) <= self.ratio <= (self.at_most or float("inf"))

    def __str__(self):
        line = (
            f"{self.name:<46} {self.value:>10,.1f} {self.unit:<4} {self.ratio:>6.2f}x "
            f"{self.against} ({self.baseline:,.1f})"
        )
        if not (self.at_most or self.at_least):
            return line
        target = f"at most {self.at_most}x" if self.at_most else f"at least {self.at_least}x"
        return f"{line}; {target}: {'MISSED' if self.missed else 'met'}"


def milliseconds(action, *arguments):
    start = time.perf_counter()
    action(*arguments)
    return (time.perf_counter() - start) * 1000


def interleaved(actions, rounds=40, warm_up=3):
    """Each named action's median in ms. They take turns, so that noise falls on all alike.

    An action is called with the number of its round.
    """
    times = {name: [] for name in actions}
    for number in range(warm_up + rounds):
        for name, action in actions.items():
            times[name].append(milliseconds(action, number))
    return {name: statistics.median(taken[warm_up:]) for name, taken in times.items()}


def process(daemon, *command):
    """Run a whole process in a node's environment. A timeout would make the wait poll."""
    subprocess.run(
        list(map(str, command)),
        env=daemon.env,
        cwd=daemon.folder,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        check=True,
    )
