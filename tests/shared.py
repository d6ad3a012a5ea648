"""Reference material that lives beside the checkout and is not part of it."""

import os
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
SHARED = ROOT.parent / "shared"

# CI always has the folder, so there its absence fails the tests instead of hiding them.
needs_shared = pytest.mark.skipif(
    not SHARED.is_dir() and not os.environ.get("CI"),
    reason="needs the reference material in ../shared",
)
