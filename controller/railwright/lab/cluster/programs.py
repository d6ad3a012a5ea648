"""Fetches the control plane's programs, and Helm, from conda-forge, once per user."""

import asyncio
import fcntl
import logging
import platform
import shutil
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from rattler import Client, Gateway, VirtualPackage, install, solve
from rattler.exceptions import GatewayError, InstallerError, SolverError
from rattler.networking.middleware import RetryMiddleware

from railwright.lab.cache import cache_directory
from railwright.lab.cluster.errors import ClusterError

log = logging.getLogger(__name__)

KUBERNETES_VERSION = "1.34"
ETCD_VERSION = "3.4"
HELM_VERSION = "4"
PROGRAMS = ("etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler", "kubectl")
DOWNLOAD_SECONDS = 900


@dataclass(frozen=True)
class Bundle:
    """Programs that are fetched together."""

    title: str
    folder: str
    packages: Mapping[str, str]
    programs: tuple[str, ...]


CONTROL_PLANE = Bundle(
    "the control plane",
    f"kubernetes-{KUBERNETES_VERSION}-etcd-{ETCD_VERSION}",
    {
        "etcd": ETCD_VERSION,
        "kubernetes-server": KUBERNETES_VERSION,
        "kubernetes-client": KUBERNETES_VERSION,
    },
    PROGRAMS,
)
HELM = Bundle("Helm", f"helm-{HELM_VERSION}", {"kubernetes-helm": HELM_VERSION}, ("helm",))


def programs_directory(bundle: Bundle = CONTROL_PLANE) -> Path:
    """Returns the folder where the programs are, or will be once fetched."""
    return cache_directory() / f"{bundle.folder}-{platform.machine()}" / "bin"


def ensure_programs(
    progress: Callable[[str], None] = log.info, bundle: Bundle = CONTROL_PLANE
) -> Path:
    """Returns the folder that holds the programs, fetching them on first use.

    This blocks and runs its own event loop: from a coroutine, use `asyncio.to_thread`.
    """
    directory = programs_directory(bundle)
    if _is_complete(bundle, directory):
        return directory
    try:
        directory.parent.mkdir(parents=True, exist_ok=True)
        with directory.with_name("lock").open("w") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                progress(f"Waiting for another process to fetch {bundle.title}")
                fcntl.flock(lock, fcntl.LOCK_EX)
            if not _is_complete(bundle, directory):
                _fetch(bundle, directory, progress)
    except OSError as error:
        raise ClusterError(
            f"Cannot store {bundle.title} in {directory}: {error}\n"
            "Set RAILWRIGHT_CACHE_DIR to a writable folder with 1 GB free."
        ) from error
    except (GatewayError, InstallerError, SolverError) as error:
        raise ClusterError(
            f"Cannot fetch {bundle.title} from conda-forge: {error}\n"
            "The first run needs the network (HTTPS_PROXY is honoured) and 1 GB of disk."
        ) from error
    return directory


def _is_complete(bundle: Bundle, directory: Path) -> bool:
    return all((directory / program).is_file() for program in bundle.programs)


def _fetch(bundle: Bundle, directory: Path, progress: Callable[[str], None]) -> None:
    """Installs each program by a rename, so that an interruption never leaves half of one."""
    staging = directory.with_name("staging")
    shutil.rmtree(staging, ignore_errors=True)
    try:
        installed = asyncio.run(_install(bundle, staging, progress))
        directory.mkdir(exist_ok=True)
        for program in bundle.programs:
            (installed / program).replace(directory / program)
    finally:
        shutil.rmtree(staging, ignore_errors=True)


async def _install(bundle: Bundle, staging: Path, progress: Callable[[str], None]) -> Path:
    progress(f"Looking up {bundle.title} on conda-forge")
    client = Client([RetryMiddleware(max_retries=2)], timeout=DOWNLOAD_SECONDS)
    specs = [f"{package}={version}" for package, version in bundle.packages.items()]
    gateway = Gateway(cache_dir=staging / "index", client=client)
    machine = VirtualPackage.detect()
    solution = await solve(["conda-forge"], specs, gateway=gateway, virtual_packages=machine)
    # The programs are self-contained Go binaries; their packages' dependencies (the kubelet,
    # for one) would only lengthen the download.
    wanted = [record for record in solution if record.name.normalized in bundle.packages]
    megabytes = sum(record.size or 0 for record in wanted) / 1e6
    progress(f"Downloading {bundle.title} ({megabytes:.0f} MB, first run only)")
    prefix, packages = staging / "prefix", staging / "packages"
    await install(wanted, prefix, cache_dir=packages, client=client, show_progress=False)
    return prefix / "bin"
