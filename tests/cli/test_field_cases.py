"""Files written after public ones that were misread, each with its right value."""

import json

import pytest
from typer.testing import CliRunner

from railwright.cli.main import app
from tests.shared import SHARED, needs_shared

FIELD = SHARED / "data" / "field"
CASES = json.loads((FIELD / "cases.json").read_text()) if SHARED.is_dir() else [{"name": "absent"}]


@needs_shared
@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_a_file_from_the_field_is_read_rightly(case, monkeypatch):
    monkeypatch.chdir(FIELD)
    result = CliRunner().invoke(app, case["args"], catch_exceptions=False)
    assert result.exit_code == case["status"], result.output
    assert [text for text in case["contains"] if text not in result.stdout] == [], case["why"]
    assert [text for text in case["lacks"] if text in result.output] == [], case["why"]
