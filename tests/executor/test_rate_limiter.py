from railwright.executor import rate_limiter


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
