"""The CPU time and memory of other processes. Each figure includes the process's children."""

import os
from contextlib import suppress
from pathlib import Path

_PROC = Path("/proc")


def cpu_seconds(pid):
    # The last two of these fields count the children that have ended.
    ticks = sum(int(field) for stat in _family(pid).values() for field in stat[11:15])
    return ticks / os.sysconf("SC_CLK_TCK")


def megabytes(pid):
    """Returns resident memory. A child counts for what it does not share with its parent."""
    total = _megabytes(f"{pid}/status", "VmRSS")
    for child in _family(pid).keys() - {pid}:
        with suppress(OSError):
            total += _megabytes(f"{child}/smaps_rollup", "Private_Dirty")
    return total


def peak_megabytes(pid):
    """Returns the most that has been resident. The kernel keeps this only for one process."""
    return max(_megabytes(f"{pid}/status", "VmHWM"), megabytes(pid))


def available_megabytes():
    return _megabytes("meminfo", "MemAvailable")


def _megabytes(file, name):
    words = (_PROC / file).read_text().partition(f"{name}:")[2].split()
    return int(words[0]) * 1024 / 1e6 if words else 0


def _family(pid):
    """Returns the fields of `stat` from the state on, for a process and its descendants."""
    stats = {}
    for name in filter(str.isdecimal, os.listdir(_PROC)):  # noqa: PTH208  It is several times faster.
        with suppress(OSError):
            stats[int(name)] = (_PROC / name / "stat").read_text().rpartition(")")[2].split()
    family = [pid]
    for member in family:
        family += (child for child, stat in stats.items() if stat and int(stat[1]) == member)
    return {member: stats[member] for member in family}
