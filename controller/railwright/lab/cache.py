"""Where downloads are kept."""

import os
from pathlib import Path


def cache_directory() -> Path:
    user_cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return Path(os.environ.get("RAILWRIGHT_CACHE_DIR") or user_cache / "railwright").absolute()
