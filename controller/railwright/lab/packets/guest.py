"""A QEMU guest with Debian's kernel, this machine's programs, no disk and no network."""

import re
import shlex
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

from railwright.lab.packets.kernel import Kernel, launched, server_command
from railwright.lab.packets.programs import GUEST, PATH, ensure_kernel, find, require
from railwright.lab.scratch import scratch_folder

_MEMORY_MIB = 2048
# With `norandmaps` a program has the same addresses in each run, so QEMU translates it only once.
_KERNEL_OPTIONS = "console=ttyS0 quiet panic=-1 mitigations=off no_timer_check norandmaps"
_FROM_ETC = ("passwd", "group", "ld.so.cache", "protocols", "iproute2", "libibverbs.d")
_INIT = """#!/busybox sh
set -e
export PATH={path}
/busybox mount -t proc proc /proc
/busybox mount -t sysfs sysfs /sys
/busybox mount -t devtmpfs devtmpfs /dev
/busybox ln -s /proc/self/fd/0 /dev/stdin
/busybox mount -t tmpfs tmpfs /run
# Some modules are CPU-specific variants of others, and may fail to load.
for module in /modules/*; do /busybox insmod "$module" || true; done
{mounts}
# Run once first, so that the shell and the server do not race on the loader's first look-up.
/bin/sh -c :
while true; do /busybox setsid -c /bin/sh <>/dev/ttyS1 >&0 2>&0 || true; done &
until [ -e /dev/vport*p1 ]; do /busybox sleep 0.05; done
exec {server} <>"$(echo /dev/vport*p1)" >&0
"""
_TERMINAL = re.compile(r"/dev/pts/\d+")
_MOUNT = "/busybox mount -t 9p -o trans=virtio,ro,cache=loose,msize=512000"


@contextmanager
def guest(progress: Callable[[str], None] = lambda _: None) -> Iterator[Kernel]:
    """Boots a QEMU guest for the lab. It needs neither root nor KVM."""
    require(GUEST)
    kernel_folder = ensure_kernel(progress)
    python = Path(sys.base_prefix).resolve()
    shares = [Path("/usr"), *([] if python.is_relative_to("/usr") else [python])]
    with TemporaryFile() as initramfs:
        _pack(initramfs, kernel_folder / "modules", shares)
        command = [
            *("qemu-system-x86_64", "-accel", "tcg", "-m", str(_MEMORY_MIB), "-no-reboot"),
            *("-nodefaults", "-no-user-config", "-display", "none", "-nic", "none"),
            *("-kernel", str(kernel_folder / "vmlinuz")),
            *("-initrd", f"/proc/self/fd/{initramfs.fileno()}"),
            *("-append", _KERNEL_OPTIONS),
            *("-chardev", "file,id=console,path=/dev/stderr,append=on"),
            *("-serial", "chardev:console", "-serial", "pty"),
            *("-chardev", "socket,id=lab,fd=0"),
            *("-device", "virtio-serial", "-device", "virtserialport,chardev=lab"),
        ]
        for number, share in enumerate(shares):
            options = f"mount_tag=share{number},security_model=none,readonly=on,multidevs=remap"
            command += ["-virtfs", f"local,path={str(share).replace(',', ',,')},{options}"]
        with launched(command, is_guest=True, files=[initramfs.fileno()]) as (kernel, _):
            kernel.shell = lambda: f"busybox microcom {_TERMINAL.findall(kernel.output())[0]}"
            yield kernel


def _pack(archive: IO[bytes], modules: Path, shares: list[Path]) -> None:
    with scratch_folder() as root:
        root.chmod(0o755)
        for name in ("proc", "sys", "dev", "run", "etc", "var/tmp", "lab"):
            (root / name).mkdir(parents=True)
        (root / "var/tmp").chmod(0o1777)
        (root / "var/run").symlink_to("/run")
        for name in ("bin", "sbin", "lib", "lib64"):
            (root / name).symlink_to(f"usr/{name}")
        for source in (Path("/etc", name) for name in _FROM_ETC):
            if source.exists():
                copy = shutil.copytree if source.is_dir() else shutil.copy
                copy(source, root / "etc" / source.name)
        shutil.copy(str(find("busybox")), root)
        shutil.copytree(modules, root / "modules")
        shutil.copytree(Path(__file__).with_name("inside"), root / "lab/inside")
        mounts = (
            f"/busybox mkdir -p {place}\n{_MOUNT} share{number} {place}"
            for number, place in enumerate(shlex.quote(str(share)) for share in shares)
        )
        server = shlex.join(server_command(Path("/lab")))
        (root / "init").write_text(_INIT.format(path=PATH, mounts="\n".join(mounts), server=server))
        (root / "init").chmod(0o755)
        names = "\n".join([".", *(str(path.relative_to(root)) for path in root.rglob("*"))])
        command = [str(find("cpio")), "--create", "--format=newc", "--owner=0:0", "--quiet"]
        subprocess.run(command, cwd=root, input=names.encode(), stdout=archive, check=True)
