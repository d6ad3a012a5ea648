"""`validate` refuses whatever a later command would, unless a switch could yet allow it."""

from pathlib import Path

import pytest

from railwright.api.base import API_VERSION
from tests.cli.conftest import command
from tests.fabrics import ADOPTED, clos, intent, spec_of, topology_of, write

PREFIXES = [{"name": "f", "prefixes": ["10.200.0.0/16"]}]
RESERVED = {"name": "mine", "template": "AAA: {authentication: {login: local}}"}


@pytest.fixture(autouse=True)
def _in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


async def run(line, documents, status=0):
    return await command(f"{line} -f {write(Path('site.yaml'), documents)}", status)


async def refusals(documents):
    return [error["message"] for error in (await run("validate -o json", documents, 1))["errors"]]


def with_platform(documents, edit):
    platform = topology_of(documents).platform("leaf-0-0")
    spec = platform.model_dump(mode="json", by_alias=True, exclude_defaults=True)
    edit(spec)
    head = {"apiVersion": API_VERSION, "kind": "Platform", "metadata": {"name": "p"}}
    return [*documents, head | {"spec": spec}]


def without_pools(platform):
    for field in ("pools", "ingressLossy", "egressLossy", "egressLossless"):
        del platform["buffers"][field]


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"balancing": {"weightedEcmp": True}}, "balancing.weightedEcmp: only bgpcfgd"),
        ({"balancing": {"dialects": ["Flowlet"]}}, "Flowlet: upstream SONiC lacks it"),
        ({"balancing": {"trimming": {"dscp": 26}}}, "DSCP 26 is that of lossless class rdma"),
        ({"balancing": {"trimming": {"dscp": 48, "queue": 3}}}, "queue 3 is that of lossless"),
        ({"overlays": [RESERVED]}, "could lock Railwright out"),
        ({"isolation": {"ruleBudget": 18}}, "and its budget is 18"),
    ],
)
async def test_what_render_refuses_is_refused_once_for_all_its_switches(settings, words):
    documents = [*clos(2, rails=1, per_leaf=1, **settings), intent("red/a", [0, 1])]
    assert words in await run("render --out out", documents, 1)
    (refusal,) = await refusals(documents)
    assert words in refusal
    assert "leaf-0-0" in refusal
    assert "leaf-1-0" in refusal


@pytest.mark.parametrize(
    "settings",
    [
        {"balancing": {"hashFields": ["SRC_IP"]}, **ADOPTED},
        {"balancing": {"trimming": {"dscp": 48}}, **ADOPTED},
    ],
)
async def test_what_a_switch_may_have_already_is_left_to_plan(settings):
    await run("render --out out", clos(**settings), 1)
    await run("validate", clos(**settings))


async def test_buffers_that_only_the_switch_knows_hide_no_other_refusal():
    def imported(**settings):
        return with_platform(clos(**settings), without_pools)

    assert "neither it nor its Platform has" in await run("render --out out", imported(), 1)
    await run("validate", imported())
    (refusal,) = await refusals(imported(balancing={"weightedEcmp": True}))
    assert "weightedEcmp" in refusal


@pytest.mark.parametrize("has_prefixes", [True, False])
@pytest.mark.parametrize("name", ["nic7", "NIC0"])
async def test_an_attachment_names_only_cabled_nics(name, has_prefixes):
    documents = clos(hosts={"attachment": {"nics": [{"name": name, "interface": "ens1"}]}})
    spec_of(documents, "red")["fabrics"] = PREFIXES * has_prefixes
    (refusal,) = await refusals(documents)
    assert f"hosts.attachment.nics[0].name: no Switch is cabled to a NIC {name}" in refusal


async def test_what_the_host_commands_refuse_is_an_error_only_where_hosts_are_described():
    def site(**settings):
        documents = clos(1, rails=1, **settings)
        spec_of(documents, "leaf-0-0")["ports"][0]["peer"]["nic"] = "mlx5_0"
        spec_of(documents, "red")["fabrics"] = PREFIXES
        return documents

    (warning,) = (await run("validate -o json", site()))["warnings"]
    assert "Macvlan needs a network interface" in warning
    (refusal,) = await refusals(site(hosts={"attachment": {"plugin": "Sriov"}}))
    assert "Sriov needs a resource for mlx5_0" in refusal
    (refusal,) = await refusals(clos(hosts={"defaultClass": "cnp"}))
    assert "also carries congestion notifications" in refusal


async def test_a_fabric_that_only_isolates_needs_no_classes():
    documents = [d for d in clos(classes=[], **ADOPTED) if d["kind"] in ("Fabric", "Switch")]
    assert (await run("validate -o json", documents))["warnings"] == []


async def test_ecn_tuning_that_the_release_cannot_do_is_refused_by_name():
    def site(version="202505", **settings):
        documents = clos(2, rails=1, spines=0, version=version, **settings)
        leaf = spec_of(documents, "leaf-0-0")
        leaf["hwsku"], leaf["ports"][1]["name"] = "Arista-7800R3A-36D2-D36", "Ethernet8"
        return documents

    (refusal,) = await refusals(site())
    assert all(words in refusal for words in ("leaf-0-0", "tuning", "202505", "DNX", "brisk"))
    await run("validate", site(tuning="Disabled"))
    await run("validate", site("202605"))
