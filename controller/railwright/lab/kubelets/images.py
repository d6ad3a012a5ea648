"""Builds a clone's images from its Dockerfiles with buildah, with no engine or registry.

Only the base images differ from a user's build: they are made from Debian's packages.
"""

import fcntl
import ssl
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from railwright.lab import debian
from railwright.lab.cache import cache_directory
from railwright.lab.cluster.errors import ClusterError
from railwright.lab.cluster.processes import LOG_TAIL_LINES, ProcessGroup

TAG = "lab"
OPERATOR = f"localhost/railwright:{TAG}"
GATE = f"localhost/railwright-gate:{TAG}"
BUSYBOX = f"localhost/busybox:{TAG}"
"""The start gate's base image, each pod's sandbox, and the image that tenants run."""
_PYTHON = f"localhost/python:{TAG}"
_DEPENDENCIES = f"localhost/railwright-dependencies:{TAG}"

_PYTHON_PACKAGES = (
    *("python3-venv", "python-is-python3", "libstdc++6", "netbase"),
    *("base-files", "coreutils", "dash", "findutils"),
)
_BASES = {
    BUSYBOX: """
        FROM scratch
        COPY bin/busybox /bin/busybox
        RUN ["/bin/busybox", "--install", "-s", "/bin"]
        ENV PATH=/bin
        CMD ["sleep", "inf"]
    """,
    _PYTHON: """
        FROM scratch
        COPY . /
        ENV PATH=/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin
        RUN rm -r /usr/share/doc /usr/share/man /usr/share/locale /usr/share/info \
         && echo root:x:0:0::/root:/bin/sh > /etc/passwd && echo root:x:0: > /etc/group
    """,
}
# buildah would keep a cache in /var/lib.
_CONTAINED = 'mount --bind --read-only /var/lib /var/lib && exec "$@"'
_PRIVATE = ("--mount", "--pid", "--fork", "--kill-child", "--mount-proc")


@dataclass(frozen=True)
class Images:
    """Image archives, for containerd to import."""

    operator: Path
    gate: Path
    busybox: Path


class ImageBuilder:
    """Builds images. Leaving its `with` block kills a build that is running in another thread."""

    def __init__(self, directory: Path) -> None:
        """Archives go in `directory`. Layers without Railwright's source stay in the cache."""
        self._directory, self._store = directory, cache_directory() / "images"

    def __enter__(self) -> Self:
        self._processes = ProcessGroup(Path("/usr/bin"), self._directory)
        return self

    def __exit__(self, *exception: object) -> None:
        self._processes.close()

    def build(self, clone: Path, progress: Callable[[str], None]) -> Images:
        trees = {
            BUSYBOX: _tree("busybox", ("busybox-static",), progress),
            _PYTHON: _tree("python", _PYTHON_PACKAGES, progress),
        }
        self._store.mkdir(exist_ok=True)
        with (self._store / "lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            self._buildah("rm", "--all")  # Containers left by a killed build.
            known = self._buildah("images", "--format={{.Name}}:{{.Tag}}").split()
            for name in _BASES.keys() - known:
                (self._directory / "Dockerfile").write_text(_BASES[name])
                self._build(name, self._directory / "Dockerfile", trees[name])
            progress("Building the images, which takes a minute or two the first time")
            deploy, layered = clone / "deploy", (f"--build-arg=BASE={_PYTHON}", "--layers")
            self._build(GATE, deploy / "gate.Dockerfile", clone, f"--build-arg=BASE={BUSYBOX}")
            self._build(OPERATOR, deploy / "Dockerfile", clone, *layered)
            # A name keeps that stage's layers from being pruned.
            stage = "--target=dependencies"
            self._build(_DEPENDENCIES, deploy / "Dockerfile", clone, *layered, stage)
            self._buildah("rmi", "--prune")
            return Images(*map(self._export, (OPERATOR, GATE, BUSYBOX)))

    def _build(self, name: str, dockerfile: Path, context: Path, *options: str) -> None:
        # Let pip find and trust the same package index as on this machine.
        host_files = {
            "/etc/ssl/certs/ca-certificates.crt": ssl.get_default_verify_paths().cafile,
            "/etc/pip.conf": "/etc/pip.conf",
        }
        volumes = [
            f"--volume={f}:{at}:ro" for at, f in host_files.items() if f and Path(f).is_file()
        ]
        self._buildah(
            *("build", "--isolation=chroot", "--pull-never", "--network=host", *volumes),
            *(f"--file={dockerfile}", f"--tag={name}", *options, str(context)),
        )

    def _export(self, name: str) -> Path:
        archive = self._directory / f"{Path(name).name.partition(':')[0]}.tar"
        self._buildah("push", name, f"docker-archive:{archive}:{name}")
        return archive

    def _buildah(self, *arguments: str) -> str:
        done = self._processes.run(
            *("env", f"PATH={debian.PATH}", f"TMPDIR={self._directory}"),
            *("unshare", *_PRIVATE, "sh", "-c", _CONTAINED, "-", "buildah"),
            *(f"--root={self._store / 'layers'}", f"--runroot={self._store / 'run'}"),
            *("--storage-driver=overlay", *arguments),
            input=None,
        )
        if done.returncode:
            tail = (done.stdout + done.stderr).splitlines()[-LOG_TAIL_LINES:]
            raise ClusterError("\n".join([f"buildah {arguments[0]} failed:", *tail]))
        return done.stdout


def _tree(name: str, packages: tuple[str, ...], progress: Callable[[str], None]) -> Path:
    def fetch(staging: Path) -> Path:
        progress(f"Downloading {name} from Debian, as a base image (first run only)")
        return debian.unpack(staging, packages, stands_alone=True)

    return debian.cached(f"base-{name}", f"the base image's {name}", fetch)
