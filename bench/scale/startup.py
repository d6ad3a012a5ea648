"""How long the command line takes to answer."""

import subprocess
from statistics import median
from time import perf_counter

from bench.scale.fabrics import PROGRAMS
from bench.scale.figures import Figure
from railwright.topology.platforms import INTENTS

RUNS = 11


def measure(scratch, sizes):
    yield Figure("railwright --help", _seconds("--help"), "s", 0.3)
    yield Figure("validate on the example", _seconds("validate", "-f", INTENTS / "example"), "s", 1)


def _seconds(*arguments):
    def once():
        began = perf_counter()
        subprocess.run([PROGRAMS / "railwright", *arguments], check=True, capture_output=True)
        return perf_counter() - began

    return median(once() for _ in range(RUNS))
