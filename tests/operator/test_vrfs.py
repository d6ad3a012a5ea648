"""The VRF back end under the operator, with pods at the start gate."""

import re

import pytest

from railwright.common.errors import UserError
from tests.fabrics import clos
from tests.operator.commands import quick_commands
from tests.operator.site import condition, eventually
from tests.planner.samples import RED, with_vrfs
from tests.planner.simulation import interfaces
from tests.planner.vrfs.site import A, B, enforcing, external

commands = pytest.fixture(quick_commands, name="commands")


def vrf_of(site, leaf, port="Ethernet0"):
    return interfaces(site.twins[leaf]).vrfs.get(port)


async def running(site, documents):
    configs = enforcing(external("Acl"), allow_disruption=True).configs
    await site.build(documents, configs)
    site.start()
    await site.expect("Fabric", "f", "Converged")
    await site.expect_gate()


async def test_a_pod_waits_for_its_vrf_through_a_handover_and_a_restart(site):
    await site.running(with_vrfs(clos(rails=1), red=RED, blue=RED))
    await site.submit("red", "first", [0, 3])
    await site.expect_running_pods("red", 2)
    assert vrf_of(site, A) == vrf_of(site, B) == "VrfRed"

    await site.stop()
    await site.nodes.finish(site.namespace("red"), "first")
    site.start()
    await site.expect_gate("blue")
    await site.submit("blue", "second", [0, 4])
    await site.expect_running_pods("blue", 2)
    assert vrf_of(site, A) == vrf_of(site, B, "Ethernet4") == "VrfBlue"
    assert "Ethernet0|10.200.0.0/31" in site.twins[A].config["INTERFACE"]
    await site.expect_intents("red", {})
    assert vrf_of(site, B) == ""
    await site.expect("Switch", A, "Proved", of="Proved")

    await site.author("green", "scoped", [2])
    await site.expect_intents("green", {"scoped": ([2], "NoVrf")})


async def test_a_running_job_changes_back_end_only_once_that_is_approved(site):
    await running(site, external("Acl"))
    await site.submit("red", "old", [0, 3])
    await site.expect_running_pods("red", 2)

    await site.patch("Fabric", "f", {"isolation": {"backend": "Vrf"}})
    await site.expect("Fabric", "f", "VrfMovePaused")
    await site.submit("blue", "new", [1])
    await site.expect_running_pods("blue", 1)
    assert (vrf_of(site, A), vrf_of(site, A, "Ethernet4")) == ("", "VrfBlue")

    plans = []

    async def is_offered():
        message = condition(await site.get("Switch", A))["message"]
        plans.extend(re.findall(r"set revocation.approve to (\w+)", message))
        return bool(plans)

    await eventually(is_offered)
    await site.patch("Fabric", "f", {"revocation": {"approve": plans[0]}})

    async def places():
        return vrf_of(site, A), vrf_of(site, B)

    await eventually(places, ("VrfRed", "VrfRed"))
    await site.expect("Fabric", "f", "Converged")
    await site.expect_intents("red", {"old": ([0, 3], "Isolated")})


async def test_uninstall_takes_ports_out_of_their_vrfs_but_not_from_under_a_job(site, commands):
    await running(site, external(rollout={"soakSeconds": 0}))
    before = site.twins[A].config["INTERFACE"]
    await site.submit("red", "job", [0])
    await site.expect_running_pods("red", 1)
    with pytest.raises(UserError, match=r"would cut .*job"):
        await commands.uninstall(keep_base=True, allow_disruption=True)
    await site.patch("Fabric", "f", {"rollout": {"interruptJobs": True}})
    await commands.uninstall(keep_base=True, allow_disruption=True)
    assert site.twins[A].config["INTERFACE"] == before
    assert vrf_of(site, A) == ""
