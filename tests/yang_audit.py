"""Holds what the product renders or plans, in any test, to SONiC's own YANG models.

A whole configuration is judged each time that it shows something new: an entry of another shape,
or another mix of tables in one Set. Templates are the site's own, and tests write bad ones.
"""

import re
from functools import cache

from railwright.configdb.config import edited, entries
from railwright.planner import render
from railwright.planner.planner import Planner
from tests.shared import SHARED
from tests.yang import models

MOST_SETS, MOST_RENDERINGS = 2000, 32
"""Of one test. Those that have more repeat themselves."""
_FROM_TEMPLATES = ("overlays", "dialects", "balance")


def new_faults(before, edits, release):
    """Those that the edits bring, since tests also plant faults on switches."""
    judge = models("202505" if release == "202505" else "202605")
    written = sorted({key.table for key, entry in edits.items() if entry is not None})
    unmodelled = [f"{t}: no model" for t in written if not judge.has_table(t) and t not in before]
    faults = judge.errors(edited(before, edits), release)
    return unmodelled + sorted({*faults} - {*judge.errors(before, release)} if faults else ())


class Audit:
    """It only takes notes while a test runs, so that it upsets no test's count or clock."""

    def __init__(self, patch):
        self._sets, self._renderings, self._judged = [], [], set()
        begin, whole = Planner.begin, render.Rendered._render

        def noting_begin(planner, target, *stage):
            change = begin(planner, target, *stage)
            if change and change.stage not in _FROM_TEMPLATES and len(self._sets) < MOST_SETS:
                declared = planner.topology.switches[target].spec.sonic_version
                self._sets.append((change, planner.views[target].facts.release(declared)))
            return change

        def noting_whole(rendered, switch, found):
            config, topology = whole(rendered, switch, found), rendered._topology
            fabric = topology.fabric.spec
            has_templates = fabric.overlays or fabric.balancing.dialects
            if not has_templates and len(self._renderings) < MOST_RENDERINGS:
                copy = {key: dict(entry) for key, entry in entries(config)}  # Tests spoil theirs.
                self._renderings.append((topology, switch, found, copy))
            return config

        if SHARED.is_dir():
            patch.setattr(Planner, "begin", noting_begin)
            patch.setattr(render.Rendered, "_render", noting_whole)

    def faults(self):
        """In what has been noted since it was last asked."""
        cases = [(c.stage, c.before, c.edits, release) for c, release in self._sets]
        for topology, switch, found, config in self._renderings:
            before = {} if found == render.factory_config(topology, switch) else found
            edits = dict.fromkeys(key for key, _ in entries(before)) | config
            cases.append(("render", before, edits, topology.switches[switch].spec.sonic_version))
        self._sets, self._renderings = [], []
        return [
            f"{stage} on {release}: {fault}"
            for stage, before, edits, release in cases
            if self._is_new(edits, release)
            for fault in new_faults(before, edits, release)
        ]

    def _is_new(self, edits, release):
        mix = frozenset((key.table, entry is None) for key, entry in edits.items())
        shapes = {(release, mix), *((release, *_shape(*edit)) for edit in edits.items())}
        is_new = not shapes <= self._judged
        self._judged |= shapes
        return is_new


def _shape(key, entry):
    return key.table, _form(key.name), _form(str(entry))


@cache
def _form(text):
    """Without digests, repeats in a list, or the digits of a number but for how many they are."""
    text = re.sub(r"[0-9a-f]{12}|(?<=Ethernet)\d+|[0-9a-f:.]+(?=/)", "#", text)
    return re.sub(r"(Ethernet#[', ]*)+", "Ethernet#", re.sub(r"\d", "0", text))
