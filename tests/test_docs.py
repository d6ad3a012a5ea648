import re
from pathlib import Path

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]


def test_the_runbook_has_every_reason_that_the_operator_gives():
    sources = (
        file.read_text()
        for package in ("plan", "kube")
        for file in (ROOT / "controller" / "railwright" / package).glob("*.py")
    )
    reasons = {r for s in sources for r in re.findall(r'(?:Ready|Waiting|Refused)\(\s*"(\w+)"', s)}
    only_of_commands = {"Opened", "Closing", "Unmanaged", "ManagedByOperator"}
    explained = set(re.findall(r"`(\w+)`", (ROOT / "docs" / "runbook.md").read_text()))
    assert len(reasons) > 40
    assert reasons - explained == only_of_commands


def test_every_link_between_pages_leads_somewhere():
    def anchors(page):
        headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
        return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}

    broken = []
    for page in PAGES:
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {path}#{anchor}")
    assert broken == []
