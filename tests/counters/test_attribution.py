"""No job or tenant is billed for what another did."""

import pytest

from railwright.counters.activity import Activity, PortActivity
from railwright.counters.attribution import IDLE_TENANT_SECONDS, Attribution, hits_by_kind
from railwright.counters.counts import Counts
from railwright.topology.cabling import PortId

PORTS = "Ethernet0", "Ethernet4", "Ethernet8"


class Books(Attribution):
    def start(self, key, ports, now, owner=None, **options):
        tenant = key.partition("/")[0]
        held = frozenset(PortId("leaf", PORTS[n]) for n in ports)
        self.hold(key, tenant, owner or tenant, held, now, **options)

    def interval(self, start, end, hits=()):
        """The three ports receive 1, 10 and 100 bytes."""
        hits = {f"RW_ISOLATE|{rule}": packets for rule, packets in dict(hits).items()}
        activity = Activity(end - start, dict.fromkeys(PORTS, PortActivity()), hits)
        counts = {port: Counts(received_bytes=10**n) for n, port in enumerate(PORTS)}
        self.bill("leaf", activity, counts, start, end)
        return activity

    def billed(self, now):
        jobs = {key: self.totals(key, now).counts.received_bytes for key in self.keys}
        return jobs | {name: its.counts.received_bytes for name, its in self.tenants.items()}


@pytest.fixture
def books():
    return Books()


def test_each_job_has_its_own_ports_and_each_tenant_its_jobs(books):
    books.start("red/a", [0], 0)
    books.start("red/b", [1], 0)
    books.start("blue/a", [2], 0)
    books.interval(0, 30)
    assert books.billed(30) == {"red/a": 1, "red/b": 10, "blue/a": 100, "red": 11, "blue": 100}
    assert books.end("red/b", 30).summary() == (
        "Its hosts sent 10 B, with 0 pause frames to its hosts and 0 from them, 0 lossless drops."
    )


def test_an_interval_in_which_a_port_changed_tenants_is_billed_to_neither(books):
    books.start("red/a", [0], 0)
    books.interval(0, 30)
    books.end("red/a", 55)
    books.start("blue/a", [0], 56)
    books.interval(30, 60)
    books.interval(60, 90)  # A queue's counters are up to 10 s behind, so this may be red's too.
    assert books.billed(90) == {"blue/a": 0, "red": 1, "blue": 0}
    books.interval(90, 120)
    assert books.billed(120) == {"blue/a": 1, "red": 1, "blue": 1}
    assert "partial: 47% of its time was counted" in books.end("blue/a", 120).summary()


def test_jobs_that_share_a_port_both_see_it_and_their_tenant_pays_once(books):
    books.start("red/a", [0, 1], -10)
    books.start("red/b", [1], -10)
    books.interval(0, 30)
    assert books.billed(30) == {"red/a": 11, "red/b": 10, "red": 11}
    assert "shared with another job" in books.end("red/b", 30).summary()


def test_a_job_that_ran_before_the_operator_did_says_so(books):
    books.start("red/a", [0], 0, age=90)
    assert books.totals("red/a", 0).summary() == "No counters were read for its ports."
    books.interval(0, 30)
    assert (books.totals("red/a", 30).seconds, books.totals("red/a", 30).coverage) == (120, 0.25)


def test_permits_hits_go_to_their_owner_and_no_name_on_a_switch_becomes_a_tenant(books):
    books.start("red/a", [0], 0)
    books.start("green/a", [1], 0, owner="green_a_1f")
    hits = {"RW_red_01": 1, "RW_red_02": 2, "RW_green_a_1f_01": 4, "RW_stranger_01": 8}
    books.interval(0, 30, hits)
    permitted = {name: its.permitted_packets for name, its in books.tenants.items()}
    assert permitted == {"red": 3, "green": 4}
    assert [books.totals(key, 30).permitted_packets for key in ("red/a", "green/a")] == [None, 4]
    assert hits_by_kind(books.interval(30, 60, hits)) == {"permit": 15}


def test_nothing_is_kept_of_jobs_and_tenants_that_are_long_gone(books):
    for n in range(100):
        books.start(f"tenant-{n}/job", [0, 1], n)
        books.end(f"tenant-{n}/job", n + 1)
    books.tidy([], 101 + IDLE_TENANT_SECONDS)
    assert not any(vars(books).values())
