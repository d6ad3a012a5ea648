from types import SimpleNamespace

import pytest

from railwright.executor import rate_limiter
from railwright.executor.shared import Timing


def test_after_a_burst_turns_are_spaced_and_asking_again_keeps_a_place(monkeypatch):
    now = 100
    monkeypatch.setattr(rate_limiter, "monotonic", lambda: now)
    ask = rate_limiter.RateLimiter(per_second=1, burst=2).when
    assert [*map(ask, "abcdc")] == [0, 0, 1, 2, 1]
    now = 101
    assert [*map(ask, "dcc")] == [1, 0, 2]
    now = 200
    assert [*map(ask, "xyz")] == [0, 0, 1]


def test_a_turn_that_was_not_needed_is_no_free_pass(monkeypatch):
    now = 100
    monkeypatch.setattr(rate_limiter, "monotonic", lambda: now)
    turns = rate_limiter.RateLimiter(per_second=1, burst=1)
    assert [*map(turns.when, "abc")] == [0, 1, 2]
    now = 101
    turns.forget("b")
    turns.forget("c")
    assert [*map(turns.when, "bc")] == [2, 1]


def test_a_costlier_item_waits_longer(monkeypatch):
    monkeypatch.setattr(rate_limiter, "monotonic", lambda: 100)
    ask = rate_limiter.RateLimiter(per_second=1, burst=1).when
    assert [ask("a"), ask("b", 4), ask("c")] == [0, 4, 5]


@pytest.mark.parametrize(("ports", "seconds"), [(32, 60), (128, 60), (512, 240)])
def test_switches_with_more_ports_are_read_less_often(ports, seconds):
    topology = SimpleNamespace(switches=range(720), ports=range(720 * ports))
    assert Timing().reread_among(720, topology) == seconds
