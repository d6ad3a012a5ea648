import re
import tomllib

from tests.shared import ROOT

PAGE = (ROOT / "docs/architecture.md").read_text()
SOURCE = ROOT / "controller/railwright"


def test_every_path_exists():
    paths = re.findall(r"`([\w/]+/(?:[\w.]+)?)`", PAGE)
    assert len(paths) > 50
    assert [
        path for path in paths if not ((SOURCE / path).exists() or (ROOT / path).exists())
    ] == []


def test_the_packages_are_listed_in_the_order_that_is_enforced():
    contracts = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["importlinter"]
    rows = re.findall(r"^\| (`\w+/`.*?) \|", PAGE, re.MULTILINE)
    assert re.findall(r"\w+", " ".join(rows)) == contracts["contracts"][0]["layers"]
