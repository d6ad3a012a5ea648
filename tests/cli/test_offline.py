import json
import re
from pathlib import Path

import jsonpatch
import pytest

from tests.shared import SHARED, needs_shared


def edit(path, old, new):
    text = Path(path).read_text()
    assert old in text
    Path(path).write_text(text.replace(old, new))


def configs(folder):
    return {path.stem: json.loads(path.read_text()) for path in Path(folder).iterdir()}


def test_validate_counts_what_it_read(cli):
    assert cli("validate -f .").startswith(
        "Valid: 1 Fabric, 4 Switches, 2 TrafficProfiles, 2 Tenants, 2 FabricIntents."
    )


@pytest.mark.parametrize(
    "line", ["validate", "validate -f . --from-cluster", "render -f .", "plan -f . -o yaml"]
)
def test_a_usage_error_exits_with_2(cli, line):
    assert "Usage:" in cli(line, status=2)


@pytest.mark.parametrize("command", ["validate", "render --out out", "plan", "apply", "verify"])
def test_bad_input_is_one_json_document_and_writes_nothing(cli, command):
    edit("fabric/fabric.yaml", "tuning:", "tunning:")
    before = set(Path().rglob("*"))
    (error,) = cli(f"{command} -f . -o json", status=1)["errors"]
    assert (error["file"], error["line"], error["field"]) == (
        "fabric/fabric.yaml",
        11,
        "spec.tunning",
    )
    assert set(Path().rglob("*")) == before


def test_a_users_text_is_neither_markup_nor_an_escape(cli):
    edit("fabric/fabric.yaml", "tuning:", '"[red]\\e[2J":')
    assert "spec.[red]\\x1b[2J: unknown field" in cli("validate -f .", status=1)


@pytest.mark.parametrize("example", [Path(), pytest.param(SHARED / "example", marks=needs_shared)])
def test_the_plans_patches_lead_from_the_static_config_to_what_render_writes(
    cli, tmp_path_factory, example
):
    base, whole = tmp_path_factory.mktemp("base"), tmp_path_factory.mktemp("whole")
    cli(f"render -f {example}/fabric --out {base}")
    cli(f"render -f {example} --out {whole}")
    stages = cli(f"plan -f {example} --current {base} -o json")["stages"]
    assert [(s["name"], s["disruptive"], len(s["changes"])) for s in stages] == [
        ("permits", False, 2),
        ("tune", False, 2),
    ]
    switches = configs(base)
    for change in (change for stage in stages for change in stage["changes"]):
        switches[change["switch"]] = jsonpatch.apply_patch(
            switches[change["switch"]], change["patch"]
        )
    assert switches == configs(whole)
    assert cli(f"plan -f {example} --current {whole} -o json")["stages"] == []
    assert "Proved on" in cli(f"verify -f {example} --current {whole}")
    assert {
        f["kind"]
        for f in cli(f"verify -f {example} --current {base} -o json", status=1)["findings"]
    } == {"MembersCut"}


def test_verify_finds_in_the_resources_what_it_finds_in_their_rendered_files(cli):
    cli("render -f fabric -f intents --out now")
    saved = cli("verify -f fabric -f intents --current now")
    assert "Proved on" in saved
    assert cli("verify -f fabric -f intents --rendered") == saved
    assert "give either" in cli("verify -f fabric --rendered --current now", status=2)


def test_verify_names_every_saved_file_that_it_cannot_use(cli):
    cli("render -f fabric --out now")
    first, *_, last = sorted(Path("now").iterdir())
    first.write_text("{")
    last.unlink()
    errors = cli("verify -f fabric --current now -o json", status=1)["errors"]
    assert sorted(error["message"].partition(":")[0] for error in errors) == [str(first), str(last)]
    assert cli("verify -f fabric --current nowhere", status=1).count("is not a folder") == 1


def test_a_handover_is_planned_as_revocation_and_then_grant(cli):
    cli("render -f fabric -f intents --out now")
    edit("intents/slurm.yaml", "    - node: node-1\n", "")
    edit("intents/slurm.yaml", "node-5", "node-1")
    stages = cli("plan -f fabric -f intents --current now -o json")["stages"]
    steps = [
        [
            (op["op"], op["path"].split("RW_")[-1].split("_")[0])
            for op in stage["changes"][0]["patch"][1:]
        ]
        for stage in stages
    ]
    assert steps.index(next(s for s in steps if ("remove", "vision") in s)) < max(
        index for index, step in enumerate(steps) if ("add", "speech") in step
    )


def test_a_plan_says_what_needs_approval(cli):
    cli("render -f fabric -f intents --out now")
    edit("fabric/fabric.yaml", "pfcPriority: 6", "pfcPriority: 5")
    output = cli("plan -f fabric --current now")
    assert re.search("This takes from speech rail-0 .*; from vision .* needs --prune.", output)
    assert "qos, batch 1 (disruptive)" in output
    assert re.findall("interrupts (Ethernet.*)", output)[:2] == ["Ethernet0", "Ethernet4"]
    assert re.search(r"should take about \d+ min, with 2 min of soaks. By switch: rail-0 ", output)
    duration = cli("plan -f fabric --current now -o json")["duration"]
    assert (duration["soakSeconds"], len(duration["switches"])) == (120, 4)
    assert 120 + max(duration["switches"].values()) < duration["seconds"]


def test_a_plan_that_cannot_be_carried_out_exits_with_1(cli):
    cli("render -f fabric --out now")
    edit("now/rail-0.json", '"unified"', '"separated"')
    (problem,) = cli("plan -f fabric --current now -o json", status=1)["problems"]
    assert (problem["subject"], problem["reason"]) == ("Switch rail-0", "NeedsReload")


def test_a_config_folder_may_come_from_windows_and_its_errors_are_named_together(cli):
    cli("render -f fabric --out now")
    for name, encoding in (("rail-0", "utf-8-sig"), ("rail-1", "utf-16")):
        path = Path(f"now/{name}.json")
        path.write_bytes(path.read_text().replace("\n", "\r\n").encode(encoding))
    assert cli("plan -f fabric --current now") == "Nothing to write.\n"
    Path("now/spine-a.json").unlink()
    Path("now/spine-b.json").write_text("{\n,}")
    output = cli("plan -f fabric --current now", status=1)
    assert "now/spine-a.json: No such file" in output
    assert "now/spine-b.json: Expecting property name enclosed in double quotes: line 2" in output


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("validate -f loop.yaml", "Too many levels of symbolic links"),
        (f"validate -f {'x' * 300}", "File name too long"),
        ("render -f fabric --out blocked", "blocked/spine-b.json is a folder"),
        ("lab twin -f fabric --first-port 65535", "cannot listen on 127.0.0.1:6553"),
    ],
)
def test_a_bad_path_or_port_is_named(cli, line, said):
    Path("loop.yaml").symlink_to("loop.yaml")
    Path("blocked/spine-b.json").mkdir(parents=True)
    assert said in cli(line, status=1)
    assert [path.name for path in Path("blocked").iterdir()] == ["spine-b.json"]
