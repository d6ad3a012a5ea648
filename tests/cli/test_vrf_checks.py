"""What `validate` and `doctor` say of the VRF back end."""

import pytest

from railwright.cli.doctor.vrfs import read_back_check
from railwright.lab.twin_fabric.boot import running_twins
from tests.cli.conftest import command
from tests.compiler.vrf_lite.fabrics import LEAF, OTHER_LEAF, STORE, with_ipv6_links, with_vrfs
from tests.fabrics import intent, load, spec_of, write
from tests.sonic.test_readings import denied


async def validated(tmp_path, documents, status=0):
    return await command(f"validate -o json -f {write(tmp_path / 'site.yaml', documents)}", status)


@pytest.mark.parametrize(("length", "is_small"), [(24, False), (30, True)])
async def test_validate_warns_of_addresses_that_no_service_answers(tmp_path, length, is_small):
    documents = with_vrfs(
        services=[STORE], nodes=3, hosts={"attachment": {"ipamNamespace": "ipam"}}
    )
    for tenant in ("red", "blue"):
        spec_of(documents, tenant)["fabrics"][0]["prefixes"] = [f"10.200.0.0/{length}"]
    warnings = "\n".join((await validated(tmp_path, documents))["warnings"])
    assert "it isolates by VRF, so it gives no port to green" in warnings
    assert ("Tenant red: two hosts may have the same address" in warnings) == is_small
    assert ("a pool has each subnet once" in warnings) == is_small


async def test_validate_refuses_ipv6_on_a_release_that_cannot_carry_it(tmp_path):
    documents = with_ipv6_links(with_vrfs(ipv6=True, version="202505"))
    (error,) = (await validated(tmp_path, documents, 1))["errors"]
    assert "VRF-lite for IPv6 needs a route map" in error["message"]


async def test_doctor_names_a_vrf_that_an_external_underlay_lacks(tmp_path):
    documents = with_vrfs(spines=0, underlay="External")
    async with running_twins(load(documents)) as twins:
        for twin in twins.server.switches.values():
            twin.load("VRF", "VrfBlue", {})
        site = write(tmp_path / "site.yaml", [*twins.manifests, intent("red/job", [0])])
        report = await command(f"doctor -o json -f {site}", 1)
    checks = {s["name"]: {c["name"]: c for c in s["checks"]} for s in report["switches"]}
    assert [checks[leaf]["vrfs"]["status"] for leaf in (LEAF, OTHER_LEAF)] == ["failed", "warning"]
    assert checks[LEAF]["vrfs"]["message"].startswith("it has no VrfRed, so")
    assert checks[LEAF]["read-back"]["status"] == "ok"


@pytest.mark.parametrize("database", ["state_db", "appl_db", "counters_db", "asic_db"])
async def test_doctor_names_a_database_that_the_login_may_not_read(database):
    async with denied(database) as (client, _):
        check = await read_back_check(client, "failed")
    assert check.status == "failed"
    assert f"gnmi_{database}" in check.message
