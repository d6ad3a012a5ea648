"""Runs work in a new process, so that its time and memory are its own."""

import multiprocessing
from concurrent.futures import ProcessPoolExecutor


def new_process():
    return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _as_the_command_line)


def apart(work, *arguments):
    with new_process() as process:
        return process.submit(work, *arguments).result()


def _as_the_command_line():
    import railwright.cli  # noqa: F401  It sets the garbage collector's thresholds.
