"""Says what the benchmark is doing, on standard error, so that the figures can be kept apart."""

import sys
from time import perf_counter

_BEGAN = perf_counter()


def progress(text):
    minutes, seconds = divmod(round(perf_counter() - _BEGAN), 60)
    print(f"    [{minutes}:{seconds:02}] {text}", file=sys.stderr, flush=True)
