"""Spreads pure work over the cores, by forking a process for each batch of it.

A fork inherits its inputs, so only results are pickled. Reading a Python object writes its
reference count, which copies its page. A process therefore lives for one batch, and holds a copy
of no more than that batch reads.
"""

import gc
import math
import multiprocessing
import os
import pickle
import signal
import sys
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from multiprocessing.connection import Connection, wait
from pathlib import Path
from typing import Any, TypeVar

from railwright.common.errors import UserError

Item = TypeVar("Item")
Result = TypeVar("Result")

MOST_PROCESSES = 8
"""More would add memory, and wait for the one process that takes in their results."""
_THREADS = Path("/proc/self/task")
_CGROUP = Path("/sys/fs/cgroup")
_QUOTA_FILES = (("cpu.max",), ("cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"))


class WorkerEnded(UserError):
    """A worker process died, through no fault of the input."""


def parallel_map(
    function: Callable[[Item], Result], items: Sequence[Item], *, batch: int
) -> Iterator[Result]:
    """Yields and raises what `map(function, items)` would, in the same order.

    `batch` is how many items are worth a process: about half a second's work. Fewer than two
    batches run in this process, as does everything where forking is unsafe.

    `function` may be a closure. It must have no side effects, and its results must pickle.
    Whatever it caches is lost with the batch, so fill a costly cache before the call.
    """
    cores = min(usable_cores(), MOST_PROCESSES) if len(items) >= 2 * batch else 1
    if cores == 1:
        yield from map(function, items)
        return
    waiting = deque(_Batch(function, items[at : at + batch]) for at in range(0, len(items), batch))
    started: deque[_Batch] = deque()
    try:
        while waiting or started:
            running = {each.pipe: each for each in started if each.pipe}
            # Results wait for their turn in memory, so only a few batches may run ahead.
            if waiting and len(running) < cores and len(started) < 2 * cores:
                started.append(waiting.popleft())
                started[-1].start()
            elif started[0].pipe:
                ready = wait(list(running))
                next(each for pipe, each in running.items() if pipe in ready).receive()
            else:
                yield from started.popleft().results()
    finally:
        for each in started:
            each.stop()


def usable_cores() -> int:
    """Counts the cores that this process may run on, within its container's CPU quota."""
    if sys.platform != "linux":
        return os.cpu_count() or 1
    cores = len(os.sched_getaffinity(0))
    for files in _QUOTA_FILES:
        with suppress(OSError, ValueError):  # Without a quota, cgroup v2 says "max", and v1 -1.
            text = " ".join((_CGROUP / name).read_text() for name in files)
            quota, period = map(int, text.split())
            if quota > 0:
                return min(cores, math.ceil(quota / period))
    return cores


def can_fork() -> bool:
    """A fork copies other threads' locks, but not the threads that would release them.

    Only the kernel knows of a library's own threads, such as gRPC's, and only Linux is asked.
    """
    with suppress(OSError):
        is_alone = sys.platform == "linux" and len([*_THREADS.iterdir()]) == 1
        return is_alone and not multiprocessing.current_process().daemon
    return False


class _Batch:
    def __init__(self, function: Callable[[Any], Any], items: Sequence[Any]) -> None:
        self._function, self._items = function, items
        self._pickled = b""
        self.pipe: Connection | None = None
        """Open while the batch's process runs."""

    def start(self) -> None:
        if not can_fork():
            return
        # The child keeps Ctrl-C blocked, and its parent ends it.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
        try:
            with suppress(OSError):  # Out of processes or memory: `results` does the work.
                ours, theirs = multiprocessing.Pipe(duplex=False)
                fork = multiprocessing.get_context("fork").Process
                self._process = fork(target=self._work, args=(ours, theirs), daemon=True)
                with theirs:
                    self._process.start()
                self.pipe = ours
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)

    def _work(self, parents: Connection, pipe: Connection) -> None:
        parents.close()  # So that sending fails if the parent has been killed.
        signal.signal(signal.SIGTERM, signal.SIG_DFL)  # An event loop's handler would never run.
        gc.freeze()  # A collection would write to every inherited object.
        results = []
        with suppress(Exception):  # `results` repeats the item, to raise with a whole traceback.
            for item in self._items:
                results.append(self._function(item))
        with suppress(BrokenPipeError):
            pipe.send_bytes(pickle.dumps(results, pickle.HIGHEST_PROTOCOL))

    def receive(self) -> None:
        assert self.pipe
        try:
            self._pickled = self.pipe.recv_bytes()
        except (EOFError, OSError):
            self._process.join()
            raise WorkerEnded(_why_it_ended(self._process.exitcode or 0)) from None
        finally:
            self.stop()

    def results(self) -> Iterator[Any]:
        """Yields what the process sent, and works out here whatever it did not."""
        done = pickle.loads(self._pickled) if self._pickled else []
        yield from done
        yield from map(self._function, self._items[len(done) :])

    def stop(self) -> None:
        if self.pipe:
            self._process.kill()
            self._process.join()
            self.pipe.close()
            self.pipe = None


def _why_it_ended(code: int) -> str:
    if code == -signal.SIGKILL:
        hint = "allow more memory, or use fewer CPUs"
        return f"a worker process was killed, probably for lack of memory; {hint}"
    how = f"signal {-code}" if code < 0 else f"status {code}"
    return f"a worker process ended with {how} before it had finished; run the command again"
