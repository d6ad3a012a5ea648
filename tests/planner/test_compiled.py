"""A switch is compiled again only when the result could differ."""

from dataclasses import replace

import pytest

from railwright.compiler import markers
from railwright.configdb.config import edited, entries
from railwright.planner.model import Observed
from railwright.planner.planner import Planner
from railwright.planner.static.compiled import Goal, compiled
from tests.fabrics import clos, load, rendered
from tests.planner.rig import Rig

LEAF = "leaf-0-0"
TOPOLOGY, CONFIG = load(clos()).topologies["f"], rendered(clos())[LEAF]
PROFILES = dict(entries(CONFIG, "WRED_PROFILE", "BUFFER_PROFILE", "SCHEDULER"))


@pytest.mark.parametrize("version", ["202505", "202605"])
def test_neither_a_tuned_job_nor_a_new_token_compiles_anything(version):
    rig = Rig(clos(version=version))
    rig.converge()
    before = rig.planner.configs[LEAF]
    rig.claim("job", "red", [0], "bulk")
    rig.read(LEAF, in_flight=True)
    sent = [stage for switch, stage in rig.converge() if switch == LEAF]
    assert (sent, rig.planner.configs[LEAF] is before) == (["fence", "permits", "tune"], True)


def small_edits():
    """Yields each field of each profile and marker changed, removed or added, and new tokens."""
    for key, entry in PROFILES.items():
        yield {key: None}
        for field in (*entry, "other"):
            yield {key: entry | {field: "7"}}
            yield {key: {name: value for name, value in entry.items() if name != field}}
    yield {markers.token_key(2): markers.INERT}
    yield {markers.token_key(1): None, markers.token_key(2): markers.INERT}


def test_what_is_kept_equals_a_fresh_compilation():
    for edits in small_edits():
        planner = Planner(TOPOLOGY)
        for read in (CONFIG, edited(CONFIG, edits)):
            planner.observe(LEAF, Observed.at_rest(read))
        fresh = compiled(TOPOLOGY, LEAF, planner.views[LEAF], Goal())
        assert replace(planner.configs[LEAF], found={}) == replace(fresh, found={}), edits
