import json
import re
from pathlib import Path

import pytest
import yaml

from railwright.cli.imports import ImportSwitchesCommand
from railwright.cli.shared.options import Format, Transport
from railwright.common.errors import UserError
from railwright.lab.twin import TwinServer, TwinSwitch
from railwright.topology.inputs import from_files
from tests.configdb.oracle import REAL, changed, real
from tests.fabrics import clos, rendered, spec_of, stock
from tests.shared import needs_shared


def save(configs):
    Path("saved").mkdir()
    for name, config in configs.items():
        Path("saved", f"{name}.json").write_text(json.dumps(config))


def test_a_saved_fabric_imports_validates_and_plans(cli):
    cli("render -f fabric --out saved")
    Path("imported.yaml").write_text(cli("import switches saved --fabric mine"))
    cli("validate -f imported.yaml")
    assert cli("plan -f imported.yaml --current saved -o json")["stages"] == []
    result = cli("import switches saved --fabric mine -o json")
    assert result["resources"] == [*yaml.safe_load_all(Path("imported.yaml").read_text())]
    assert "Switch rail-0: spec.management: give the switch's address" in result["unknown"]
    assert (result["ok"], result["refused"], result["invalid"]) == (True, [], [])


@needs_shared
def test_real_switches_import_from_their_running_configuration(cli):
    save(
        {
            name: real(name) | {"bgpraw": "router bgp 1\n neighbor x password hunter2"}
            for name in REAL
        }
    )
    text = cli("import switches saved")
    assert "hunter2" not in text
    assert "# Left out, and so not isolated" in text
    Path("imported.yaml").write_text(text)
    assert len(from_files([Path("imported.yaml")]).resources.items) == 1 + 6 + 4


def test_every_unusable_file_is_named_with_a_hint(cli):
    save({"Leaf_1": {}, "leaf-2": []})
    refusal = cli("import switches saved", status=1)
    assert "rename it leaf-1.json" in refusal
    assert "leaf-2.json: expected an object of tables" in refusal
    assert "holds no .json file" in cli("import switches fabric", status=1)
    assert "is not a folder" in cli("import switches saved/leaf-2.json", status=1)


def test_a_file_that_current_would_take_for_another_switch_is_refused(cli):
    leaf = rendered(clos())["leaf-0-0"]
    save({"leaf-0-0": leaf, "old": leaf})
    assert "old: it calls itself leaf-0-0" in cli("import switches saved", status=1)


async def test_live_switches_give_their_name_release_and_address(capsys):
    configs = rendered(clos(nodes=2, rails=2))
    for name in ("leaf-0-0", "leaf-0-1"):
        configs[name] = changed(configs[name], "DEVICE_METADATA", "localhost", "hostname", "sonic")
    async with TwinServer([TwinSwitch(n, c, "202511") for n, c in configs.items()]) as server:
        places = {
            name: {"address": "127.0.0.1", "port": port, "transport": "InsecurePlaintext"}
            for name, port in server.ports.items()
        }
        hosts = [f"127.0.0.1:{port}" for port in server.ports.values()]
        options = {"transport": Transport.PLAINTEXT, "fabric": "f", "output": Format.json}
        assert await ImportSwitchesCommand(hosts=hosts, **options).run()
    spine = spec_of(json.loads(capsys.readouterr().out)["resources"], "spine-0")
    assert (spine["sonicVersion"], spine["management"]) == ("202511", places["spine-0"])
    assert spine["ports"][0]["peer"]["switch"] == f"sonic-127.0.0.1-{places['leaf-0-0']['port']}"
    with pytest.raises(UserError, match=re.escape(f"{hosts[0]}: ")):
        await ImportSwitchesCommand(hosts=hosts[:1], **options).run()


def test_a_host_that_is_still_a_placeholder_is_warned_of_and_then_stops_enforcement(cli):
    save(stock(clos(rails=1)))
    imported = cli("import switches saved")
    Path("imported.yaml").write_text(imported)
    assert "before enforcing: ethernet0.leaf-0-0.invalid" in cli("validate -f imported.yaml")
    Path("imported.yaml").write_text(imported.replace("mode: Observe", "mode: Enforce"))
    assert "is a placeholder, so enforcing would" in cli("validate -f imported.yaml", status=1)
    assert "give its folder as --current" in cli("validate -f saved", status=1)


def test_files_edited_by_hand_plan_as_clean_ones_do(cli):
    cli("render -f fabric --out saved")
    clean = cli("plan -f fabric --current saved -o json")
    for path in Path("saved").iterdir():
        text = re.sub(r': "([1-9][0-9]*)"', r": \1", path.read_text())
        text = re.sub(r'("Ethernet[0-9]+\|[0-9.]+/31)"', r'\1 "', text)
        text = text.replace('"hostname"', '"region": null, "hostname"')
        path.write_text(text.replace("{", '{"_comment": "edited",', 1))
    assert cli("plan -f fabric --current saved -o json") == clean


def test_the_hint_that_a_refusal_gives_makes_the_port_external(cli):
    save({"leaf-0-0": rendered(clos())["leaf-0-0"]})
    [refusal] = cli("import switches saved -o json")["refused"]
    result = cli(f"import switches saved -o json {refusal[refusal.index('--external') :]}")
    assert result["refused"] == []
    assert spec_of(result["resources"], "leaf-0-0")["ports"][-1]["peer"] == {"external": "spine-0"}
