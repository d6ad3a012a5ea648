"""Checks that no user can replace the scripts, which slurmctld runs with the hooks' token."""

import stat
from pathlib import Path

from railwright.common.errors import UserError


def require_protected(folder: Path, slurm_uid: int) -> None:
    """Checks the folder, if it exists, and each one above it, on both sides of any link."""
    real = folder.resolve()
    for path in dict.fromkeys((real, *real.parents, *folder.parents)):
        if not path.exists():
            continue
        found = path.stat()
        # In a sticky folder others can add entries, but cannot replace the one that leads here.
        is_sticky = found.st_mode & stat.S_ISVTX and path != real
        is_shared = found.st_mode & (stat.S_IWGRP | stat.S_IWOTH) and not is_sticky
        if is_shared or found.st_uid not in (0, slurm_uid):
            problem = f"Other users can write to {path}, and so could replace the hooks"
            raise UserError(f"{problem}; choose an --out that only root or SlurmUser can change")
