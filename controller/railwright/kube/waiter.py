"""The first init container of a gated pod. It has no credentials: the kubelet writes its files.

It imports only the standard library, since the pod's GPUs idle while it starts.
"""

import argparse
import signal
import sys
import time
from pathlib import Path

FOLDER = "/var/run/railwright"
UID_FILE = "uid"
RELEASED, WAITING = "released", "waiting"
"""Each fabric has a folder with these two files."""
POLL_SECONDS = 0.05


def main() -> None:
    parser = argparse.ArgumentParser(description="Wait until this pod's ports are isolated.")
    parser.add_argument("fabrics", nargs="+", metavar="FABRIC")
    parser.add_argument("--timeout", type=float, required=True, metavar="SECONDS")
    parser.add_argument("--folder", type=Path, default=FOLDER)
    options = parser.parse_args()
    # As process 1 it would otherwise ignore the signal, and hold up the pod's deletion.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit("The pod was stopped before its release."))
    try:
        wait(options.folder, options.fabrics, options.timeout)
    except OSError as error:
        sys.exit(f"Cannot read the gate's volume: {error}")


def wait(folder: Path, fabrics: list[str], timeout: float) -> None:
    began, said = time.monotonic(), list[str]()
    while obstacles := _obstacles(folder, fabrics):
        for obstacle in obstacles:
            if obstacle not in said:
                print(f"Waiting for {obstacle}", flush=True)
        said = obstacles
        if time.monotonic() - began >= timeout:
            remedy = "See `kubectl get rwintent -o wide` in this namespace."
            sys.exit(f"Gave up after {timeout:g} s on {'; and on '.join(obstacles)}. {remedy}")
        time.sleep(POLL_SECONDS)
    print(f"Released after {time.monotonic() - began:.1f} s.")


def _obstacles(folder: Path, fabrics: list[str]) -> list[str]:
    def read(*path: str) -> str:
        return folder.joinpath(*path).read_text(encoding="utf-8")

    uid = read(UID_FILE)
    return [
        f"fabric {fabric}: {read(fabric, WAITING) or 'its ports are being isolated'}"
        for fabric in fabrics
        if not uid or read(fabric, RELEASED) != uid
    ]


if __name__ == "__main__":
    main()
