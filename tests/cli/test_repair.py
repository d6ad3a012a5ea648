"""The commands, against switches that refuse every patch because of Railwright's own entries."""

import pytest

from railwright.lab.twin_fabric.boot import running_twins
from tests import released
from tests.chassis.systems import chassis
from tests.cli.conftest import command
from tests.fabrics import clos, load, rendered, write

CASE = "ipv4-202505"


async def test_every_command_names_it_and_only_approval_repairs_it(tmp_path):
    found = released.configs(CASE)
    async with running_twins(load(released.documents(CASE)), found) as twins:
        site, switches = write(tmp_path / "site.yaml", twins.manifests), twins.server.switches
        state = f"-f {site} --state {released.state(CASE, tmp_path / 'state')}"

        async def said(line, status):
            return " ".join((await command(line, status)).split())

        assert "route_map_in: 202505 refuses" in await said(f"doctor -f {site}", 1)
        probes = [twin.sets for twin in switches.values()]
        assert "Warning: Unpatchable" in await said(f"verify -f {site}", 1)
        plan = await said(f"plan {state}", 0)
        assert "Stage 1: repair, batch 1 (needs approval)" in plan
        assert "route maps; that needs --allow-repair" in plan
        assert "Switch leaf-0-0: NeedsRepair" in await said(f"apply {state}", 1)
        assert "Switch leaf-0-0: NeedsRepair" in await said(f"unmanage --all {state}", 1)
        assert {name: twin.config for name, twin in switches.items()} == found
        assert [twin.sets for twin in switches.values()] == probes

        # The final drop still only counts: the site has yet to declare its services.
        assert "NoDefaultDeny" in await said(f"apply {state} --allow-repair", 0)
        assert not any("ROUTE_MAP" in twin.saved for twin in switches.values())
        assert "Unpatchable" not in await said(f"verify -f {site}", 1)


async def test_each_asic_of_a_line_card_is_repaired_in_its_own_namespace(tmp_path):
    documents, old = chassis(1), released.configs(CASE)["spine-0"]
    for document in (d for d in documents if d["kind"] == "Switch"):
        document["spec"]["sonicVersion"] = "202505"
    wanted, found = rendered(documents), rendered(documents)
    maps = {"route_map_in": ["RW_PERMIT_ALL"], "route_map_out": ["RW_PERMIT_ALL"]}
    for config in found.values():
        del config["AS_PATH_SET"]
        config |= {table: config[table] | old[table] for table in ("ROUTE_MAP", "ROUTE_MAP_SET")}
        config["BGP_NEIGHBOR_AF"] = {
            key: {f: v for f, v in family.items() if not f.startswith("filter_")} | maps
            for key, family in config["BGP_NEIGHBOR_AF"].items()
        }
    async with running_twins(load(documents), found) as twins:
        site = write(tmp_path / "site.yaml", twins.manifests)
        await command(f"apply -f {site} --state {tmp_path / 'state'} --allow-repair")
        for name, twin in twins.server.switches.items():
            for table in ("AS_PATH_SET", "BGP_NEIGHBOR_AF", "ROUTE_MAP"):
                assert twin.saved[table] == wanted[name][table]


@pytest.mark.parametrize("damage", ["a malformed rule", "both tables and their types"])
async def test_doctor_names_an_isolation_rule_that_blocks_every_patch(tmp_path, damage):
    documents = clos(nodes=2, rails=1)
    found = rendered(documents)
    leaf = found["leaf-0-0"]
    if damage == "a malformed rule":
        name = next(n for n, r in leaf["ACL_RULE"].items() if "ISOLATE|" in n and "DST_IP" in r)
        leaf["ACL_RULE"][name] = leaf["ACL_RULE"][name] | {"DST_IP": "10.0.0.0/61"}
    else:
        del (
            leaf["ACL_TABLE_TYPE"],
            leaf["ACL_TABLE"]["RW_ISOLATE"],
            leaf["ACL_TABLE"]["RW_ISOLATE6"],
        )
    async with running_twins(load(documents), found) as twins:
        site = write(tmp_path / "site.yaml", twins.manifests)
        said = " ".join((await command(f"doctor -f {site}", 1)).split())
        assert "every patch is refused for ACL_RULE|RW_ISOLATE" in said
        assert "--allow-repair" in said
        await command(f"apply -f {site} --state {tmp_path / 'state'} --allow-repair")
        assert "every patch is refused" not in await command(f"doctor -f {site}", 0)
