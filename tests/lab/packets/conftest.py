"""Labs are slow to build, so each is kept for the whole run and mirrors each test's switches."""

import os
from contextlib import ExitStack

import pytest

from railwright.lab.packets.errors import LabError
from railwright.lab.packets.guest import guest
from railwright.lab.packets.kernel import namespaces
from railwright.lab.packets.lab import PacketLab
from railwright.lab.packets.programs import GUEST, NETWORKING, ensure_kernel, require
from railwright.lab.packets.wiring import Wiring
from tests.fabrics import topology_of


def skip_without(programs, *, root=False):
    """CI has both, so there a lack fails the test instead of hiding it."""
    if os.environ.get("CI"):
        return
    if root and os.geteuid():
        pytest.skip("needs root, for network namespaces")
    try:
        require(programs)
        if programs is GUEST:
            ensure_kernel(print)
    except LabError as error:
        pytest.skip(str(error))


@pytest.fixture(scope="session")
def _labs():
    labs = {}
    yield labs
    for _, stack in labs.values():
        stack.close()


@pytest.fixture
def lab_for(_labs):
    """`lab_for(documents, twins)` is a converged PacketLab. A Wiring may stand for the documents.

    `in_guest=True` adds VRFs, port channels, tags, most tunnels and RDMA, and is ten times slower.
    Call it again to put other twins on the same cables.
    """

    def lab_for(documents, twins, *, in_guest=False, drops_reach_cpu=False, frr_confs=None):
        skip_without(GUEST if in_guest else NETWORKING, root=not in_guest)
        wiring = documents if isinstance(documents, Wiring) else Wiring.of(topology_of(documents))
        key = repr((wiring, in_guest, frr_confs))
        # One that fails here is in no known state, so it is not kept.
        lab, stack = _labs.pop(key, (None, ExitStack()))
        with stack:
            if lab is None:
                kernel = stack.enter_context(guest() if in_guest else namespaces())
                options = {"drops_reach_cpu": drops_reach_cpu, "frr_confs": frr_confs}
                lab = PacketLab(kernel, wiring, twins.values(), **options)
            else:
                lab.drops_reach_cpu = drops_reach_cpu
                lab.attach(twins.values())
            _labs[key] = lab, stack.pop_all()
        return lab

    yield lab_for
    for lab, _ in _labs.values():
        lab.detach()
