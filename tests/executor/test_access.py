"""A change to the control-plane ACLs never locks Railwright out."""

from railwright.executor.events import Sent
from tests.executor.lab import lab_of
from tests.fabrics import ADOPTED, clos, stock

INSIDE = "10.250.0.7"
"""In the protected prefixes, where nothing says that it is no host's."""


def fabric():
    return clos(2, rails=1, per_leaf=1, rollout={"healthTimeoutSeconds": 0}, **ADOPTED)


def found():
    return stock(clos(2, rails=1, per_leaf=1))


def drops_hosts(twin):
    return not twin.control_plane.accepts("10.128.0.1", 22)


async def test_a_set_that_shuts_it_out_is_taken_back_and_goes_no_further():
    async with lab_of(fabric(), found()) as lab:
        for faults in lab.faults.values():
            faults.client_address = INSIDE
        await lab.apply(fabric(), allow_disruption=True)
        assert lab.batches == [["leaf-0-0"]]
        assert "a new login failed" in lab.planner.rollout_state.paused
        assert "the Set was reverted" in lab.planner.rollout_state.paused
        for twin in lab.twins.values():
            assert twin.control_plane.accepts(INSIDE, 8080)
            assert not twin.control_plane.has_crashed
        assert set(lab.reasons.values()) == {"RolloutPaused"}


async def test_access_is_proved_again_after_the_batch():
    async with lab_of(fabric(), found()) as lab:

        def tables_in_force(switch):
            tables = lab.twins[switch].config["ACL_TABLE"].items()
            return {name for name, table in tables if table.get("services") != ["NONE"]}

        def on_event(event):
            if isinstance(event, Sent) and "RW_SSH" in tables_in_force(event.change.switch):
                lab.faults[event.change.switch].client_address = INSIDE

        lab.on_event = on_event
        await lab.apply(fabric(), allow_disruption=True)
        assert lab.planner.rollout_state.paused.startswith(
            "leaf-0-0: its health cannot be read: a new"
        )
        assert [*map(drops_hosts, lab.twins.values())] == [True, False, False]


async def test_from_elsewhere_every_switch_gets_them():
    async with lab_of(fabric(), found()) as lab:
        await lab.apply(fabric(), allow_disruption=True)
        assert all(map(drops_hosts, lab.twins.values()))
        assert set(lab.reasons.values()) == {"Converged"}
