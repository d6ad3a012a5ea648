"""The proof's work grows in step with a leaf's rules. Lines of Python are counted, not seconds."""

import sys

import pytest

from bench.scale.proofs import SHAPES
from railwright.verify.proof import verify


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
