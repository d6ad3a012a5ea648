"""The checker learns of a release before it is stored, and must not forget a cut meanwhile."""

import pytest

from tests.fabrics import clos, topology_of
from tests.operator.chaos.checker import FieldError, Witness


@pytest.mark.parametrize("stored", [(True, True), (True, False), (False, True), (False, False)])
def test_a_cut_counts_if_both_pods_had_been_released(stored):
    witness = Witness(topology_of(clos()), {}, ())
    witness._unstored = {"a", "b"}
    witness._errors = lambda: [FieldError("a cut", frozenset({"leaf"}), frozenset("ab"))]
    witness._judge("after a move")
    for uid, was_stored in zip("ab", stored, strict=True):
        assert witness.violations == []
        witness._settle_release(uid, was_stored=was_stored)
    assert len(witness.violations) == all(stored)
