"""Checking each switch alone, in any process, gives what checking them together would."""

import gc
import os
import subprocess
import sys
import weakref
from collections import Counter

import pytest

from railwright.common import processes
from railwright.common.on_demand import OnDemand
from railwright.verify import proof
from railwright.verify.isolation.placement import Placement
from tests.verify.spoilt import fabric, spoilt

SEEDS = range(int(os.environ.get("RAILWRIGHT_SEEDS", "6")) * 10)


def test_a_switch_that_is_checked_only_once_would_fare_the_same_again(monkeypatch):
    proofs = [proof.verify(*spoilt(seed)) for seed in SEEDS]
    monkeypatch.setattr(Placement, "bears_on", lambda *_, **__: True)
    assert [proof.verify(*spoilt(seed)) for seed in SEEDS] == proofs
    monkeypatch.setattr(Placement, "bears_on", lambda *_, **__: False)
    assert [proof.verify(*spoilt(seed)) for seed in SEEDS] != proofs


def test_an_address_on_two_leaves_of_one_owner_is_found():
    topology, claims, configs = fabric(False, False, "Managed")
    neighbours = dict.fromkeys(configs, ()) | {"leaf-1-0": [("Ethernet0", "10.200.0.1")]}
    (finding,) = proof.verify(topology, claims, configs, None, neighbours).findings
    assert str(finding) == (
        "AddressMismatch: leaf-1-0 Ethernet0: "
        "it routes 10.200.0.1/32, and leaf-0-0 Ethernet0 routes 10.200.0.0/31"
    )


def compare_with_workers():
    forks = []
    os.register_at_fork(before=lambda: forks.append(1))
    alone = [proof.verify(*spoilt(seed)) for seed in SEEDS[::3]]
    assert not forks
    proof.SWITCHES_A_BATCH, processes.usable_cores = 1, lambda: 2
    assert [proof.verify(*spoilt(seed)) for seed in SEEDS[::3]] == alone
    assert len(forks) > len(alone)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks")
def test_workers_find_the_same_in_the_same_order(request):
    """It runs in a new interpreter, since earlier tests leave threads in this one."""
    program = f"import {__name__} as test; test.compare_with_workers()"
    subprocess.run([sys.executable, "-c", program], check=True, cwd=request.config.rootpath)


def test_a_sound_switch_is_made_once_and_not_kept():
    class Config(dict):
        """Unlike a dict, it can be referred to weakly."""

    topology, claims, configs = fabric(False, False, "Managed")
    made, alive, most = Counter(), weakref.WeakValueDictionary(), 0

    def make(name):
        nonlocal most
        gc.collect(0)
        made[name] += 1
        config = alive[name] = Config(configs[name])
        most = max(most, len(alive))
        return config

    on_demand = OnDemand(configs, make)
    assert proof.verify(topology, claims, on_demand).findings == []
    assert made == dict.fromkeys(configs, 1)
    assert most <= 3 < len(configs)  # The QoS of one leaf and one spine is kept, for comparison.
