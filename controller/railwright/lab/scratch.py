"""Temporary folders that are removed even if this process is killed."""

import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

# Programs that are being killed at the same moment may still write there.
_REMOVER = 'read _; rm -rf -- "$0" 2>/dev/null || { sleep 1; rm -rf -- "$0"; }'


@contextmanager
def scratch_folder(parent: Path | None = None) -> Iterator[Path]:
    """Makes a folder, which a shell removes when its input closes, however this process ends."""
    folder = Path(tempfile.mkdtemp(prefix="railwright-", dir=parent))
    command = ["/bin/sh", "-c", _REMOVER, str(folder)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, process_group=0):
        yield folder


@contextmanager
def scratch_for_everything() -> Iterator[Path]:
    """Makes a scratch folder that is also `tempfile`'s default, to catch libraries' files."""
    with scratch_folder() as folder:
        usual, tempfile.tempdir = tempfile.tempdir, str(folder)
        try:
            yield folder
        finally:
            tempfile.tempdir = usual
