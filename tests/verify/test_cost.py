"""The proof's work grows in step with a leaf's rules. Lines of Python are counted, not seconds."""

import sys

import pytest

from bench.scale.proofs import SHAPES
from railwright.verify.proof import verify
from tests.fabrics import intent, load, rendered
from tests.verify.vrf_fabrics import documents


def lines_run(topology, claims, configs):
    lines, before = 0, sys.gettrace()

    def count(*_):
        nonlocal lines
        lines += 1
        return count

    sys.settrace(count)
    try:
        findings = verify(topology, claims, configs).findings
    finally:
        sys.settrace(before)
    assert findings == []
    return lines


@pytest.mark.parametrize("shape", SHAPES)
def test_each_further_rule_costs_no_more_than_the_last(shape):
    small, middle, large = (lines_run(*SHAPES[shape](count)) for count in (100, 400, 1600))
    assert middle > small
    # Four times as many are added. The square of them would cost sixteen times as much.
    assert large - middle < 5 * (middle - small)


def scattered_in_vrfs(nodes):
    jobs = [intent("red/a", range(0, nodes, 2)), intent("blue/b", range(1, nodes, 2))]
    found = documents("10.200.0.0/16", jobs=jobs, nodes=nodes, per_leaf=16, spines=1)
    inputs = load(found)
    return inputs.topologies["f"], inputs.claims["f"], rendered(found)


def test_each_further_leaf_of_a_job_in_a_vrf_costs_no_more_than_the_last():
    small, middle, large = (lines_run(*scattered_in_vrfs(nodes)) for nodes in (16, 64, 256))
    assert middle > small
    assert large - middle < 4.4 * (middle - small)
