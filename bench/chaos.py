"""Kill and pause the leading operator, reboot leaves, and add and delete Tenants, during job churn.

An independent checker tests isolation after every move of a switch. Each site is a control plane,
the chart, simulated switches and two operators on this machine. Exit status 1 means a violation;
the logs are then kept.
"""

import argparse
import asyncio
import multiprocessing
import secrets
import shutil
import statistics
import sys
import tempfile
import time
import traceback
from concurrent.futures import ProcessPoolExecutor
from contextlib import AsyncExitStack
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from railwright.k8s.client import KubeClient
from railwright.lab.cluster import ControlPlane
from tests.operator.chaos.run import Report, run_chaos
from tests.operator.chart import install
from tests.operator.site import Site


def show_summary(report):
    for what, count in sorted(report.seen.items()):
        print(f"{count:7} {what}")
    for circumstance, count in report.kills.items():
        print(f"{count:7} kills {circumstance}")
    for manner, seconds in report.exposures.items():
        median, most = statistics.median(seconds), max(seconds)
        print(f"{len(seconds):7} exposed by {manner}: median {median:.1f} s, most {most:.1f} s")
    print(f"{len(report.violations):7} violations", *report.violations, sep="\n")


def run_site(folder, kills, seed, shards, backend):
    """Runs one site. If it crashes, its report so far gains the crash as a violation."""
    latest, shown = Report(), 0

    def show_progress(report):
        nonlocal latest, shown
        count, releases = report.kills["in all"], report.seen["releases"]
        news = report.violations[shown:]
        print(
            f"{folder.name}, kill {count}: {releases} releases", *news, sep="\n  ", file=sys.stderr
        )
        latest, shown = report, len(report.violations)

    async def run(release):
        admin = KubeClient.connect(release.control_plane.kubeconfig)
        async with admin as kube, AsyncExitStack() as stack:
            site = Site(kube, release, stack)
            return await run_chaos(
                site,
                folder,
                kills=kills,
                seed=seed,
                shards=shards,
                backend=backend,
                on_kill=show_progress,
            )

    try:
        with ControlPlane(folder) as control_plane:
            latest = asyncio.run(run(install(control_plane, folder / "release")))
    except Exception:
        latest.violations.append(f"it broke down: {traceback.format_exc()}")
    latest.violations = [f"{folder.name}: {violation}" for violation in latest.violations]
    return latest


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=1000, help="over all sites; default: 1000")
    parser.add_argument("--jobs", type=int, default=3, help="sites side by side; default: 3")
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10**6), help="default: any")
    parser.add_argument("--shards", action="store_true", help="two planes, with a leader for each")
    parser.add_argument("--backend", choices=["Acl", "Vrf"], default="Acl", help="default: Acl")
    options = parser.parse_args()
    if not 1 <= options.jobs <= options.kills:
        parser.error("--jobs must be at least 1, and no more than --kills")
    logs, began = Path(tempfile.mkdtemp(prefix="railwright-chaos-")), time.monotonic()
    print(f"Seed {options.seed}, logs in {logs}", flush=True)
    with ProcessPoolExecutor(options.jobs, multiprocessing.get_context("spawn")) as pool:
        sites = [
            pool.submit(
                run_site,
                logs / f"site-{number}",
                len(range(number, options.kills, options.jobs)),
                f"{options.seed} {number}",
                options.shards,
                options.backend,
            )
            for number in range(options.jobs)
        ]
        report = sum((site.result() for site in sites), Report())

    show_summary(report)
    print(f"It took {time.monotonic() - began:.0f} s.")
    if report.violations:
        sys.exit(1)
    shutil.rmtree(logs)


if __name__ == "__main__":
    main()
