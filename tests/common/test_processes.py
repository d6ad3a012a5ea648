"""Each scenario runs in a new interpreter, since earlier tests leave threads in this one."""

import os
import signal
import subprocess
import sys
from textwrap import dedent

import pytest

from railwright.common import processes

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks")

PRELUDE = """
import multiprocessing, os, signal, threading, time
from railwright.common import processes
from railwright.common.errors import UserError
from railwright.common.processes import parallel_map
processes.usable_cores = lambda: 3
def pids(count, batch):
    return set(parallel_map(lambda _: os.getpid(), range(count), batch=batch))
"""


def start(scenario):
    command = [sys.executable, "-c", PRELUDE + dedent(scenario)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen(command, text=True, start_new_session=True, **pipes)


def run(scenario):
    process = start(scenario)
    output, errors = process.communicate(timeout=60)
    assert (process.returncode, errors) == (0, "")
    return output.strip()


def test_results_come_in_order_whichever_batch_ends_first():
    run("""
        def square(n):
            time.sleep(0.05 if n == 0 else 0)
            return [n * n] * 20_000
        for count in (0, 1, 7, 8, 9, 41):
            assert [*parallel_map(square, range(count), batch=4)] == [*map(square, range(count))]
    """)


def test_each_batch_has_a_process_unless_there_are_fewer_than_two():
    assert run("print(len(pids(20, 4) - {os.getpid()}), pids(7, 4) == {os.getpid()})") == "5 True"


@pytest.mark.parametrize(
    "obstacle",
    [
        "threading.Thread(target=time.sleep, args=(60,), daemon=True).start()",
        "processes.usable_cores = lambda: 1",
        "def refuse(): raise BlockingIOError()\nos.fork = refuse",
    ],
)
def test_the_work_is_done_here_when_it_cannot_be_forked(obstacle):
    assert run(f"{obstacle}\nprint(pids(20, 4) == {{os.getpid()}})") == "True"


def test_a_worker_starts_no_workers():
    scenario = "print(*parallel_map(lambda _: pids(4, 1) == {os.getpid()}, range(2), batch=1))"
    assert run(scenario) == "True True"


def test_the_first_error_is_raised_as_it_is_after_the_results_before_it():
    scenario = """
        class Unpicklable(UserError):
            def __init__(self, first, second):
                super().__init__(f"{first} {second}")
        def check(n):
            if n in (6, 9):
                raise Unpicklable("bad", n)
            return n
        try:
            for n in parallel_map(check, range(40), batch=4):
                print(n, end=" ")
        except Unpicklable as error:
            print(error, multiprocessing.active_children())
    """
    assert run(scenario) == "0 1 2 3 4 5 bad 6 []"


def test_a_killed_worker_is_an_error_and_not_a_missing_result():
    scenario = """
        def work(n):
            os.kill(os.getpid(), signal.SIGKILL) if n == 1 else time.sleep(60)
        try:
            list(parallel_map(work, range(9), batch=1))
        except UserError as error:
            print(error, multiprocessing.active_children())
    """
    assert run(scenario).endswith("allow more memory, or use fewer CPUs []")


def test_only_a_few_batches_run_ahead_of_a_slow_one():
    scenario = """
        forks = []
        os.register_at_fork(before=lambda: forks.append(1))
        results = parallel_map(lambda n: time.sleep(0 if n else 0.5), range(100), batch=1)
        next(results)
        results.close()
        print(len(forks) <= 6, multiprocessing.active_children())
    """
    assert run(scenario) == "True []"


@pytest.mark.parametrize(
    ("send", "number", "seconds"), [(os.killpg, signal.SIGINT, 600), (os.kill, signal.SIGKILL, 1)]
)
def test_no_worker_outlives_an_interrupted_or_killed_parent(send, number, seconds):
    process = start(f"""
        signal.signal(signal.SIGINT, signal.default_int_handler)
        def work(n):
            os.write(1, b"working\\n")
            time.sleep({seconds})
            return bytes(1_000_000)
        try:
            list(parallel_map(work, range(90), batch=1))
        except KeyboardInterrupt:
            pass
    """)
    for _ in range(3):
        process.stdout.readline()
    send(process.pid, number)
    # The pipes close only once every worker has gone.
    assert process.communicate(timeout=60)[1] == ""


@pytest.mark.parametrize(
    ("files", "cores"),
    [
        ({}, 16),
        ({"cpu.max": "max 100000\n"}, 16),
        ({"cpu.max": "250000 100000\n"}, 3),
        ({"cpu.max": "10000 100000\n"}, 1),
        ({"cpu.max": "6400000 100000\n"}, 16),
        ({"cpu/cpu.cfs_quota_us": "-1\n", "cpu/cpu.cfs_period_us": "100000\n"}, 16),
        ({"cpu/cpu.cfs_quota_us": "200000\n", "cpu/cpu.cfs_period_us": "100000\n"}, 2),
    ],
)
def test_a_containers_quota_limits_the_cores(files, cores, tmp_path, monkeypatch):
    (tmp_path / "cpu").mkdir()
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    monkeypatch.setattr(processes, "_CGROUP", tmp_path)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(16)))
    assert processes.usable_cores() == cores


def test_a_progress_bar_on_a_terminal_does_not_keep_the_work_on_one_core():
    scenario = """
        import io, rich.console
        from railwright.cli.shared import output
        output.err = rich.console.Console(file=io.StringIO(), force_terminal=True)
        with output.progress("Working", 20, forks=True):
            found = pids(20, 4) - {os.getpid()}
        print(len(found), "Working" in output.err.file.getvalue())
    """
    assert run(scenario) == "5 True"


def test_one_ctrl_c_ends_a_commands_work_and_its_workers():
    scenario = """
        import asyncio
        from railwright.cli.shared.output import progress
        signal.signal(signal.SIGINT, signal.default_int_handler)
        async def command():
            with progress("Working", 9000, forks=True) as step:
                for _ in parallel_map(time.sleep, [0.2] * 9000, batch=1):
                    step()
                    if not asyncio.current_task().cancelling():
                        os.killpg(0, signal.SIGINT)
        try:
            asyncio.run(command())
        except KeyboardInterrupt:
            print(multiprocessing.active_children())
    """
    assert run(scenario) == "[]"
