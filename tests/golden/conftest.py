import difflib
import os
from itertools import islice
from pathlib import Path

import pytest

from tests.golden.transcript import Transcript

EXPECTED = Path(__file__).with_name("expected")
MOST_DIFF_LINES = 200


@pytest.fixture
def golden():
    """Compares text with a file in expected/, or writes that file under RAILWRIGHT_GOLDEN=renew."""

    def compare(name, actual):
        __tracebackhide__ = True
        path = EXPECTED / f"{name}.txt"
        if os.environ.get("RAILWRIGHT_GOLDEN") == "renew":
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(actual, encoding="utf-8")
        expected = path.read_text(encoding="utf-8") if path.exists() else ""
        if actual != expected:
            diff = difflib.unified_diff(
                expected.split("\n"), actual.split("\n"), str(path), "actual", n=2, lineterm=""
            )
            lines = [*islice(diff, MOST_DIFF_LINES), "If this is intended, run `make golden`."]
            pytest.fail("\n".join(lines), pytrace=False)

    return compare


@pytest.fixture
def transcript(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Transcript()
