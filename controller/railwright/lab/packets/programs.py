"""Finds the Debian programs that the lab runs, and downloads the guest's kernel once."""

import hashlib
import re
import shutil
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path

from railwright.common.text import listed
from railwright.lab import debian
from railwright.lab.packets.errors import LabError

PATH = f"{debian.PATH}:/usr/lib/frr"
NETWORKING = {"ip": "iproute2", "nft": "nftables", "bgpd": "frr", "unshare": "util-linux"}
"""Each program, and the Debian package that has it."""
GUEST = NETWORKING | {
    "qemu-system-x86_64": "qemu-system-x86",
    "busybox": "busybox-static",
    "cpio": "cpio",
    "depmod": "kmod",
    "ib_write_bw": "perftest",
    "/etc/libibverbs.d/rxe.driver": "ibverbs-providers",
}
_KERNEL_PACKAGE = "linux-image-amd64"
_MODULES = """
    virtio_pci virtio_console 9pnet_virtio 9p veth bridge crc32c_generic crc32_generic
    8021q bonding vrf nf_tables nft_ct nft_fib_inet nft_meta_bridge nft_dup_netdev nft_fwd_netdev
    ipip sit ip6_tunnel ip_gre ip6_gre vxlan rdma_rxe ib_uverbs
"""


def find(program: str) -> Path | None:
    places = (Path(folder, program) for folder in PATH.split(":"))
    return next((place for place in places if place.is_file() and _is_usable(place)), None)


def _is_usable(program: Path) -> bool:
    """Rejects a dynamically linked busybox: the guest runs it before it has any library."""
    return program.name != "busybox" or b"/ld-linux" not in program.read_bytes()[:4096]


def require(programs: Mapping[str, str]) -> None:
    if missing := {name: package for name, package in programs.items() if not find(name)}:
        raise LabError(
            f"The packet lab needs {listed(missing, len(missing))}. On Debian, run "
            "`make packet-tools` in a clone, which starts no service, or:\n"
            f"  sudo apt-get install --no-install-recommends {' '.join(missing.values())}"
        )


def ensure_kernel(progress: Callable[[str], None]) -> Path:
    """Returns a cached folder with `vmlinuz`, and `modules/` named in load order."""
    digest = hashlib.sha256(_MODULES.encode()).hexdigest()[:8]
    folder = f"{_KERNEL_PACKAGE}-{digest}"
    try:
        return debian.cached(folder, "the guest's kernel", partial(_fetch, progress))
    except debian.PackageError as error:
        raise LabError(str(error)) from error


def _fetch(progress: Callable[[str], None], staging: Path) -> Path:
    progress("Downloading Debian's kernel for the guest (70 MB, first run only)")
    run = partial(debian.run, staging)
    depends = run("apt-cache", "depends", _KERNEL_PACKAGE)
    packages = re.findall(r": (linux-image-\d\S+)", depends) or ["linux-image"]
    run("apt-get", "download", packages[0])
    run("dpkg-deb", "--extract", next(staging.glob("*.deb")), "root")
    image = next(staging.glob("root/boot/vmlinuz-*"))
    release = image.name.removeprefix("vmlinuz-")
    root = next(staging.glob("root/**/lib/modules")).parent.parent
    run("depmod", "--basedir", root, release)
    options = ("--all", "--show-depends", "--config=/dev/null", f"--set-version={release}")
    order = run("modprobe", *options, f"--dirname={root}", *_MODULES.split())
    modules = staging / "kept" / "modules"
    modules.mkdir(parents=True)
    for number, path in enumerate(dict.fromkeys(re.findall(r"(?m)^insmod (.*\S)", order))):
        shutil.copy(path, modules / f"{number:03}-{Path(path).name}")
    shutil.copy(image, modules.with_name("vmlinuz"))
    return modules.parent
