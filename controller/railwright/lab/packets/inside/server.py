"""Answers the lab's calls, a line of JSON each. It is process 1, so everything ends with it."""

import json
import os
import sys

from .processes import Processes
from .traffic import Traffic


def serve() -> None:
    cpus = os.sched_getaffinity(0)
    processes, traffic = Processes(), Traffic()
    print("{}", flush=True)
    for line in sys.stdin:
        name, *arguments = json.loads(line)
        is_traffic = hasattr(traffic, name)
        # Draining relies on all packets passing through one CPU.
        os.sched_setaffinity(0, {min(cpus)} if is_traffic else cpus)
        try:
            answer = {"result": getattr(traffic if is_traffic else processes, name)(*arguments)}
        except OSError as error:
            answer = {"error": f"{name}: {error}"}
        if name in ("run", "vty"):
            # However briefly a state lasts, each stream has a packet in it.
            for stream in traffic.streams:
                stream.send()
        print(json.dumps(answer), flush=True)
