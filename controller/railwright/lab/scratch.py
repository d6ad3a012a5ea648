"""Temporary folders that go even if this process is killed."""

import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import mkdtemp

# Programs that are being killed at the same moment may still write there.
_REMOVER = 'read _; rm -rf -- "$0" 2>/dev/null || { sleep 1; rm -rf -- "$0"; }'


@contextmanager
def scratch_folder(parent: Path | None = None) -> Iterator[Path]:
    """A shell removes it when its input closes, which the kernel sees to however we end."""
    folder = Path(mkdtemp(prefix="railwright-", dir=parent))
    command = ["/bin/sh", "-c", _REMOVER, str(folder)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, process_group=0):
        yield folder
