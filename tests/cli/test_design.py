import csv
import shlex
from pathlib import Path

import pytest
import yaml

from railwright.topology.platforms import INTENTS

DESIGN = "design --hwsku Arista-7060X6-64PE-B-O128 --out d"


def files():
    return {path: path.read_bytes() for path in Path("d").rglob("*") if path.is_file()}


def test_a_design_says_what_it_is_and_gives_each_host_its_address(cli):
    assert "Fabric backend: rail-optimised, two tiers" in cli(f"{DESIGN} --gpus 16")
    assert "10 Switches" in cli("validate -f d/fabric")
    with Path("d/addresses.csv").open() as file:
        rows = {(row["Device"], row["Interface"]): row for row in csv.DictReader(file)}
    host = rows["node-00001", "rdma2"]
    assert (host["Address"], host["Gateway"]) == ("10.128.0.21/31", "10.128.0.20")
    assert rows["spine-0-0", "Loopback0"]["AS"] == rows["spine-0-1", "Loopback0"]["AS"]


def test_designing_again_replaces_its_own_files_and_no_edited_one(cli):
    cli(f"{DESIGN} --gpus 16 --frontend")
    Path("d/fabric/tenants.yaml").write_text("# mine\n")
    cli(f"{DESIGN} --gpus 32")
    assert not Path("d/fabric/frontend.yaml").exists()
    edited = Path("d/fabric/backend-leaf.yaml")
    edited.write_text(edited.read_text().replace("node-00001", "gpu-b"))
    before = files()
    assert "fabric/backend-leaf.yaml. Nothing was changed" in cli(f"{DESIGN} --gpus 64", 1)
    assert files() == before
    cli(f"{DESIGN} --gpus 64 --force")
    assert "gpu-b" not in edited.read_text()
    assert Path("d/fabric/tenants.yaml").read_text() == "# mine\n"


def test_a_refusal_writes_nothing_and_its_offer_runs(cli):
    answer = cli(f"{DESIGN} --gpus 64 --sites 2 --site-km 80 -o json", 1)
    assert not Path("d").exists()
    offer = shlex.split(answer["errors"][-1]["message"])
    assert (
        cli(" ".join(offer[1:]) + " -o json")["fabrics"][0]["links"][-1]["medium"] == "coherent ZR"
    )


def test_a_users_platform_is_copied_and_its_vendor_extension_sprays(cli):
    platform = yaml.safe_load((INTENTS / "platforms/dell-z9864f-o64.yaml").read_text())
    platform["spec"] |= {"hwsku": "Mine", "dialects": [{"name": "Packet"}]}
    Path("mine.yaml").write_text(yaml.safe_dump(platform))
    words = cli("design --gpus 8 --hwsku Mine -f mine.yaml --scheduling spray --out d")
    assert "Leaves spray packets" in words
    assert "--hwsku Mine -f mine.yaml" in Path("d/design.txt").read_text()
    assert "1 Platform" in cli("validate -f d")
    fabric, profile = yaml.safe_load_all(Path("d/fabric/backend.yaml").read_text())
    assert fabric["spec"]["balancing"] == {"dialects": ["Packet"]}
    assert profile["spec"]["loadBalancing"] == ["Packet", "Hash"]


@pytest.mark.parametrize(
    "option",
    [
        "--oversubscription 0:1",
        "--oversubscription 3/1",
        "--cable-meters 3,nan",
        "--addresses 10.0.0.1/8",
        "--addresses 224.0.0.0/8",
        "--node-prefix =cmd",
        "--macsec-secret keys",
        "--site-km nan",
    ],
)
def test_a_malformed_option_is_a_usage_error(cli, option):
    assert option.split()[0] in cli(f"{DESIGN} --gpus 16 --sites 2 {option}", 2)


@pytest.mark.parametrize(
    ("declared", "found", "words"),
    [(1, 2, "Ethernet0 has 2 lanes, and 400G was meant for 4"), (2, 1, "has no Ethernet2")],
)
def test_a_switch_that_is_broken_out_otherwise_is_not_written(cli, declared, found, words):
    cli(f"{DESIGN} --gpus 4 --gpus-per-node 2 --planes {found}")
    cli("render -f d/fabric --out found")
    cli(f"{DESIGN} --gpus 4 --gpus-per-node 2 --planes {declared}")
    for path in Path("found").glob("*.json") if declared > found else ():
        Path("found", f"p1-{path.name}").write_text('{"PORT": {"Ethernet0": {}}}')
    assert words in cli("render -f d/fabric --current found --out new", 1)


@pytest.mark.parametrize(
    ("options", "keeps_to_one_nic"),
    [("--planes 2", True), ("--domain-gpus 8 --scale-up-links 2", False)],
)
def test_nccl_is_kept_from_crossing_planes(cli, options, keeps_to_one_nic):
    cli(f"{DESIGN} --gpus 8 {options}")
    cli("host render -f d/fabric --out hosts")
    assert (
        "NCCL_CROSS_NIC=0" in Path("hosts/node-00000/nccl.conf").read_text()
    ) == keeps_to_one_nic
