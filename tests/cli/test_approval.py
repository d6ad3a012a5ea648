"""What `apply` refuses whatever it is allowed, and what it shows before it is allowed more."""

import copy

import pytest

from railwright.cli.apply import ApplyCommand
from railwright.common.errors import UserError
from railwright.compiler import markers
from railwright.configdb.config import edited
from railwright.executor.applying import check_approval
from railwright.executor.planning import plan_fabric
from railwright.executor.state_folder import StateFolder
from railwright.lab.twin import lldp
from railwright.lab.twin_fabric.boot import running_twins
from railwright.planner.approval import Approval
from railwright.planner.model import Observed
from railwright.planner.static.compiled import Goal
from tests.fabrics import clos, intent, load, rendered, spec_of, topology_of, two_tiers, write

LEAF = "leaf-0-0"


async def apply(folder, manifests):
    files, state = [write(folder / "twins.yaml", manifests)], folder / "state"
    return await ApplyCommand(files=files, state=state, prune=True, allow_disruption=True).run()


def two_jobs():
    return [*clos(rails=1), intent("red/job", [0, 3]), intent("blue/other", [1, 4])]


async def test_apply_refuses_a_recabling_of_running_jobs_that_lldp_contradicts(tmp_path):
    async with running_twins(load(two_jobs())) as twins:
        assert await apply(tmp_path, twins.manifests)
        before = {name: twin.sets for name, twin in twins.server.switches.items()}
        manifests = copy.deepcopy(twins.manifests)
        first, second, *_ = spec_of(manifests, LEAF)["ports"]
        first["peer"], second["peer"] = second["peer"], first["peer"]
        with pytest.raises(
            UserError, match="red would lose Ethernet0, which has LLDP neighbour n0 nic0, not n1"
        ):
            await apply(tmp_path, manifests)
        assert {name: twin.sets for name, twin in twins.server.switches.items()} == before


async def test_a_host_cannot_keep_its_port_by_naming_another_of_its_tenants(tmp_path):
    async with running_twins(load(two_jobs())) as twins:
        assert await apply(tmp_path, twins.manifests)
        leaf = twins.server.switches[LEAF]
        leaf.lldp["Ethernet0"] = lldp.from_host("n3", "nic0")
        spec_of(twins.manifests, "job")["members"] = [{"node": "n3"}]
        assert await apply(tmp_path, twins.manifests)
        assert "Ethernet0" not in {r.get("IN_PORTS") for r in leaf.config["ACL_RULE"].values()}


async def test_the_refusal_of_a_disruption_also_names_the_final_deny_rule_that_follows(tmp_path):
    found = {}
    for name, config in rendered(two_tiers()).items():
        if name == LEAF:
            config = edited(config, {markers.COUNTING: markers.INERT})
        found[name] = Observed.at_rest(config)
    state = StateFolder(tmp_path)
    plan = await plan_fabric(topology_of(two_tiers(cnp=5)), {}, found, state, state, Goal())
    with pytest.raises(UserError, match=r"would interrupt.*\n.*the deny stage would drop whatever"):
        check_approval([plan], Approval())
