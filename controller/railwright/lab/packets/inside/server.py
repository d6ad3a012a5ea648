"""Answers the lab's calls, one JSON line each. It is process 1, so all else ends with it."""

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
            # Each stream must send a packet in every state, however brief.
            for stream in traffic.streams:
                stream.send()
        print(json.dumps(answer), flush=True)
