"""Run many seeds, or follow one: python -m tests.cluster.simulation --help."""

import sys
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor

import click

from tests.cluster.simulation.simulation import simulate


def attempt(seed):
    began = time.process_time()
    try:
        counts, failure = simulate(seed)[1], None
    except Exception as error:
        counts, failure = Counter(failed=1), f"seed {seed}: {error!r:.200}"
    return counts + Counter({"seeds": 1, "CPU seconds": time.process_time() - began}), failure


@click.command()
@click.option("--seeds", default=10_000, show_default=True, help="How many to run.")
@click.option("--first", default=0, help="The seed to begin with.")
@click.option("--jobs", type=int, help="How many processes; by default, one for each core.")
@click.option("--trace", type=int, metavar="SEED", help="Run only this seed, and show its steps.")
def main(seeds, first, jobs, trace):
    """Simulate five nodes under faults. TMPDIR in memory makes it faster."""
    if trace is not None:
        print(*simulate(trace, print)[0], sep="\n")
        return
    totals = Counter()
    with ProcessPoolExecutor(jobs) as pool:
        for counts, failure in pool.map(attempt, range(first, first + seeds), chunksize=10):
            totals += counts
            if failure or totals["seeds"] % 500 == 0:
                print(failure or f"{totals['seeds']} run, {totals['failed']} failed", flush=True)
    for name, count in sorted(totals.items()):
        print(f"{count:>10,.0f}  {name}")
    sys.exit(totals["failed"] > 0)


if __name__ == "__main__":
    main()
