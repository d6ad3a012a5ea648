"""Kill the leading operator during job churn, and check isolation after every move of a switch.

It runs a control plane, the chart, twins and two operators on this machine. Exit status 1 means a
violation; the logs are then kept.
"""

import argparse
import asyncio
import secrets
import shutil
import sys
import tempfile
import time
from contextlib import AsyncExitStack
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from railwright.kube.client import KubeClient
from railwright.lab.cluster import ControlPlane
from tests.operator.chaos import run_chaos
from tests.operator.chart import install
from tests.operator.site import Site


def show_progress(report):
    kills, releases = report.kills["in all"], report.seen["releases"]
    print(
        f"kill {kills}: {releases} releases, {len(report.violations)} violations", file=sys.stderr
    )


def show_summary(report):
    for what, count in report.seen.items():
        print(f"{count:7} {what}")
    for circumstance, count in report.kills.items():
        print(f"{count:7} kills {circumstance}")
    print(f"{len(report.violations):7} violations", *report.violations, sep="\n")


async def run(release, logs, options):
    admin = KubeClient.connect(release.control_plane.kubeconfig)
    async with admin as kube, AsyncExitStack() as stack:
        site = Site(kube, release, stack)
        report = await run_chaos(
            site, logs, kills=options.kills, seed=options.seed, on_kill=show_progress
        )
        show_summary(report)
        return report


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=200, help="default: 200")
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10**6), help="default: any")
    options = parser.parse_args()
    if options.kills < 1:
        parser.error("--kills must be at least 1")
    logs, began = Path(tempfile.mkdtemp(prefix="railwright-chaos-")), time.monotonic()
    print(f"Seed {options.seed}, logs in {logs}", flush=True)
    with ControlPlane(logs) as control_plane:
        report = asyncio.run(run(install(control_plane, logs / "release"), logs, options))

    print(f"It took {time.monotonic() - began:.0f} s.")
    if report.violations:
        sys.exit(1)
    shutil.rmtree(logs)


if __name__ == "__main__":
    main()
