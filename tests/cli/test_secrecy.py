"""Secrets that reach an output by way of an error, an old record or a report on a switch."""

import json
from pathlib import Path

import pytest

from railwright.configdb.config import Key
from railwright.configdb.patch import Op
from railwright.configdb.secrecy import shown_value, without_secrets
from railwright.sonic.ssh_reasons import gcu_reason
from tests import released
from tests.cli.test_adoption import fabric, site  # noqa: F401
from tests.cli.test_offline import edit
from tests.fabrics import ADOPTED, stock, write

COMMUNITY = "hunter2:swordfish"


def assert_hidden(shown):
    assert "hunter2" not in str(shown)
    assert "swordfish" not in str(shown)


async def test_no_report_on_a_switch_shows_its_secrets(site):  # noqa: F811
    found = stock(fabric())
    for config in found.values():
        config["SNMP_COMMUNITY"] = {COMMUNITY: {"TYPE": "RO"}}
        config["SITE_NOTES"]["vault"] = {"password": "swordfish"}
        config["NTP_KEY"] = {"1": {"type": "md5", "value": "swordfish"}}
    async with site(fabric(**ADOPTED), found) as (run, _, _):
        await run("apply")
        await run("backup --out now")
        assert COMMUNITY in Path("now/spine-0.json").read_text()
        for line, status in (("verify", 1), ("explain red/a", 0), ("doctor", 0), ("plan", 0)):
            for output in ("", " -o json"):
                assert_hidden(await run(line + output, status))


def test_import_shows_none_and_an_invalid_file_quotes_none(cli):
    cli("render -f fabric --out now")
    path, table = Path("now/rail-0.json"), {"SNMP_COMMUNITY": {COMMUNITY: {"TYPE": "RO"}}}
    path.write_text(json.dumps(json.loads(path.read_text()) | table))
    assert_hidden([cli(f"import switches now{output}") for output in ("", " -o json")])

    edit("now/rail-0.json", '"SNMP_COMMUNITY": {', f'"SNMP_COMMUNITY": {{"{COMMUNITY}": {{}}, ')
    for line in ("plan -f fabric --current now", "import switches now"):
        shown = cli(line, status=1)
        assert "duplicate key (hidden)" in shown
        assert_hidden(shown)


def test_an_invalid_template_quotes_none(cli):
    template = json.dumps({"SNMP_COMMUNITY": {"hunter2\t": {"TYPE": "RO"}}})
    overlays = json.dumps([{"name": "snmp", "template": template}])
    edit("fabric/fabric.yaml", "  mode: Enforce", f"  mode: Enforce\n  overlays: {overlays}")
    shown = cli("render -f fabric --out now", status=1)
    assert "cannot be a name" in shown
    assert_hidden(shown)


def test_a_history_that_the_last_release_wrote_shows_none(cli, tmp_path):
    write(tmp_path / "old.yaml", released.documents("ipv4"))
    path = released.state("ipv4", tmp_path / "state") / "spine-0.history.json"
    history = json.loads(path.read_text())
    history["records"][0] |= {
        "why": f"repairing SNMP_COMMUNITY|{COMMUNITY}, which someone changed",
        "error": f"can't remove a non-existent object '{COMMUNITY}'",
        "edits": {f"SNMP_COMMUNITY|{COMMUNITY}": [{"TYPE": "RO"}, None]},
    }
    path.write_text(json.dumps(history))
    for output in ("--diff", "-o json"):
        shown = str(cli(f"history spine-0 -f old.yaml --state state {output}"))
        assert "repairing SNMP_COMMUNITY|(hidden), which someone changed" in shown
        assert_hidden(shown)


@pytest.mark.parametrize(
    "op",
    [
        Op("remove", ("SNMP_COMMUNITY", COMMUNITY)),
        Op("replace", ("SNMP_COMMUNITY", COMMUNITY, "TYPE"), "RO"),
        Op("add", ("SNMP_COMMUNITY",), {COMMUNITY: {"TYPE": "RO"}}),
    ],
)
def test_the_gcu_may_name_a_community_without_its_table(op):
    output = f"Failed to apply patch due to: member '{COMMUNITY}' not found"
    assert gcu_reason(output, [op]) == "member '(hidden)' not found"


def test_a_community_is_hidden_to_its_end():
    said = f"/SNMP_COMMUNITY/{COMMUNITY}: is not valid"
    assert without_secrets(said) == "/SNMP_COMMUNITY/(hidden): is not valid"
    assert_hidden(repr({Key("SNMP_COMMUNITY", COMMUNITY): None}))


@pytest.mark.parametrize("field", ["psk", "passphrase", "auth-key", "authkey", "apiKey", "Token"])
def test_a_vendors_name_for_a_secret_is_known(field):
    assert shown_value(field, "swordfish") == "(hidden)"
