"""Unpacks Debian packages into the cache. Nothing is installed, so no service starts."""

import shutil
import subprocess
from collections.abc import Callable, Iterable
from pathlib import Path

from railwright.common.errors import UserError
from railwright.lab.cache import cache_directory
from railwright.lab.scratch import scratch_folder

PATH = "/usr/sbin:/usr/bin:/sbin:/bin"


class PackageError(UserError):
    """Something could not be fetched or stored."""


def cached(name: str, title: str, fetch: Callable[[Path], Path]) -> Path:
    """Returns a cached folder. If it is absent, `fetch` builds it in a staging folder first."""
    folder = cache_directory() / name
    if folder.is_dir():
        return folder
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with scratch_folder(folder.parent) as staging:
            fetched = fetch(staging)
            if not folder.is_dir():  # Another process may have been quicker.
                fetched.rename(folder)
    except PackageError as error:
        raise PackageError(
            f"Cannot fetch {title}: {error}\n"
            "It takes Debian on x86-64, the network, and a recent `sudo apt-get update`."
        ) from error
    except OSError as error:
        raise PackageError(
            f"Cannot store {title} in {folder}: {error}\n"
            "Set RAILWRIGHT_CACHE_DIR to a writable folder with 1 GB free."
        ) from error
    return folder


def run(staging: Path, name: str, *arguments: str | Path) -> str:
    if not (program := shutil.which(name, path=PATH)):
        raise PackageError(f"no {name}")
    done = subprocess.run([program, *arguments], cwd=staging, capture_output=True, text=True)
    if done.returncode:
        raise PackageError(done.stderr.strip())
    return done.stdout


def unpack(staging: Path, packages: Iterable[str], *, stands_alone: bool) -> Path:
    """Unpacks packages with their dependencies: all if `stands_alone`, else those not installed."""
    (staging / "partial").mkdir()
    (staging / "status").touch()
    settings = [f"Dir::Cache::archives={staging}", "Dir::Cache::pkgcache=", "Debug::NoLocking=1"]
    if stands_alone:
        settings.append(f"Dir::State::status={staging / 'status'}")
    options = ("--download-only", "--reinstall", "--no-install-recommends", "--yes")
    run(staging, "apt-get", "install", *options, *(f"-o{s}" for s in settings), *packages)
    for package in staging.glob("*.deb"):
        run(staging, "dpkg-deb", "--extract", package, "root")
    return staging / "root"
