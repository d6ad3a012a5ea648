import re

from railwright.api.reasons import Reason
from tests.shared import ROOT

PAGE = (ROOT / "docs/reference/conditions.md").read_text()


def test_the_manual_has_every_reason():
    assert set(Reason) - set(re.findall(r"`(\w+)`", PAGE)) == set()


def test_every_entry_of_the_manual_is_a_reason():
    entries = re.findall(r"^- (.*?):", PAGE, re.MULTILINE)
    names = {name for entry in entries for name in re.findall(r"`(\w+)`", entry)}
    assert len(names) > 100
    assert names - set(Reason) == set()
