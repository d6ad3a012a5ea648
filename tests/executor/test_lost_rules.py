"""Rules that left the ASIC with their table, which STATE_DB goes on calling Active."""

from dataclasses import replace

from railwright.isolation.names import TABLES
from tests.executor.lab import TIMING, lab_of
from tests.fabrics import clos, intent, topology_of
from tests.operator.site import eventually
from tests.witness import passing

FABRIC = [*clos(3, rails=1, spines=0), intent("red/a", [0, 1])]


async def test_a_table_that_is_put_back_between_two_reads_gets_its_rules_again():
    async with lab_of(FABRIC) as lab:
        twin, topology = lab.twins["leaf-0-0"], topology_of(FABRIC[:-1])
        isolated, rules = passing(twin, topology), twin.config["ACL_RULE"]

        async def reasons():
            return set(lab.reasons.values())

        async def what_passes():
            return passing(twin, topology)

        async with lab.applying(FABRIC, timing=replace(TIMING, reread=0.02), operator=True):
            await eventually(reasons, {"Converged"})
            assert twin.config["ACL_RULE"] == rules
            for name in twin.config["ACL_TABLE"].keys() & TABLES:
                table = twin.config["ACL_TABLE"][name]
                twin.load("ACL_TABLE", name, None)
                twin.load("ACL_TABLE", name, table)
            assert passing(twin, topology) != isolated
            await eventually(what_passes, isolated)
            await eventually(reasons, {"Converged"})
