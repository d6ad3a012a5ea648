"""Starts `railwright` commands by forking a process that has done the imports and no more.

Unlike multiprocessing's, this server runs in a `ProcessGroup`, so that not even a stopped child
outlives the test. Each connection to its socket sends a log's path and the command's words, and
gets the process id.
"""

import gc
import importlib
import json
import os
import signal
import socket
import sys
import traceback

from railwright.cli.main import app

PRELOADED = (
    "railwright.cli.operator.work",
    "numpy.ma",
    "pydantic.v1",
    "uvicorn.protocols.http.auto",
)


def serve(listener):
    for module in PRELOADED:
        importlib.import_module(module)
    gc.freeze()  # Or each child's first collection would copy every page.
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    while True:
        connection, _ = listener.accept()
        with connection, connection.makefile() as lines:
            log, *words = json.loads(lines.readline())
            if pid := os.fork():
                connection.sendall(b"%d\n" % pid)
        if not pid:
            listener.close()
            run(log, words)


def run(log, words):
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    file = os.open(log, os.O_WRONLY | os.O_CREAT | os.O_APPEND)
    for stream in (sys.stdout, sys.stderr):
        os.dup2(file, stream.fileno())
    try:
        app(words, prog_name="railwright")
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(1)


if __name__ == "__main__":
    serve(socket.create_server(sys.argv[1], family=socket.AF_UNIX))
