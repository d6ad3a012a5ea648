"""Each design in intents/ is what `design` writes today, and goes through every stage."""

import json
import shlex

import pytest
from typer.testing import CliRunner

from railwright.cli.main import app
from railwright.configdb.config import loads
from railwright.topology.platforms import INTENTS
from tests.shared import needs_shared
from tests.yang import models

EXAMPLES = sorted(path.parent.name for path in INTENTS.glob("*/design.txt"))


def run(*words, status=0):
    result = CliRunner().invoke(app, [*map(str, words), "-o", "json"], catch_exceptions=False)
    assert result.exit_code == status, result.output
    return json.loads(result.stdout)


@pytest.fixture(scope="module", params=EXAMPLES)
def example(request):
    return INTENTS / request.param


@pytest.fixture(scope="module")
def configs(example, tmp_path_factory):
    folder = tmp_path_factory.mktemp("configs")
    run("render", "-f", example, "--out", folder)
    return folder


def test_it_is_what_its_command_writes(example, tmp_path):
    command = (example / "design.txt").read_text().partition("\n")[0]
    run(*shlex.split(command)[1:], "--out", tmp_path)
    for path in (path for path in tmp_path.rglob("*") if path.is_file()):
        kept = example / path.relative_to(tmp_path)
        assert kept.read_bytes() == path.read_bytes(), f"{kept} is stale: run `make generate`"


def test_it_validates_and_verifies_and_needs_no_further_change(example, configs):
    assert run("validate", "-f", example)["ok"]
    proof = run("verify", "-f", example, "--current", configs)
    assert (proof["findings"], proof["warnings"]) == ([], [])
    assert (
        run("plan", "-f", example, "--current", configs, "--state", configs / "state")["stages"]
        == []
    )


@needs_shared
@pytest.mark.parametrize("release", ["202505", "202605"])
def test_its_configurations_are_valid_yang(configs, release):
    for path in sorted(configs.glob("*.json")):
        config = loads(path.read_bytes())
        assert models(release).errors(config, release) == [], path.name
        assert all(map(models(release).has_table, config)), path.name


@pytest.mark.parametrize(
    ("stripped", "kind"),
    [(["border-0-0"], "MacsecMismatch"), (["border-0-0", "s1-border-0-0"], "Unencrypted")],
)
def test_verify_finds_a_link_between_sites_in_the_clear(tmp_path, stripped, kind):
    run("render", "-f", INTENTS / "metro-sites", "--out", tmp_path)
    for path in (tmp_path / f"{name}.json" for name in stripped):
        config = json.loads(path.read_text())
        for port in config["PORT"].values():
            port.pop("macsec", None)
        path.write_text(json.dumps(config))
    proof = run("verify", "-f", INTENTS / "metro-sites", "--current", tmp_path, status=1)
    assert [finding["kind"] for finding in proof["findings"]] == [kind]
