import re

from tests.shared import ROOT


def test_the_manual_has_every_reason_that_the_operator_gives():
    sources = (
        file.read_text()
        for package in ("planner", "operator")
        for file in (ROOT / "controller" / "railwright" / package).rglob("*.py")
    )
    reasons = {r for s in sources for r in re.findall(r'(?:Ready|Waiting|Refused)\(\s*"(\w+)"', s)}
    only_of_commands = {"Opened", "Closing", "Unmanaged", "ManagedByOperator"}
    explained = set(re.findall(r"`(\w+)`", (ROOT / "docs" / "reference/conditions.md").read_text()))
    assert len(reasons) > 40
    assert reasons - explained == only_of_commands
