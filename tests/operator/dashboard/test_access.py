"""What is remembered of a review, and what happens when none can be had."""

import asyncio

import pytest
from fastapi import HTTPException

from railwright.k8s import access, ttl_cache
from railwright.k8s.access import Access, ListPermission, User
from railwright.k8s.transport import KubeError
from railwright.k8s.ttl_cache import TtlCache
from railwright.operator.http.guard import Guard
from tests.operator.dashboard.fabric import TOKEN, Reviews


async def test_a_review_is_shared_and_then_expires_and_a_failure_admits_nobody(monkeypatch, caplog):
    reviews, now = Reviews(), 0.0
    monkeypatch.setattr(ttl_cache, "monotonic", lambda: now)
    guard, right = Guard(Access(reviews)), ListPermission("fabricintents", "red")
    await asyncio.gather(*(guard.require(TOKEN, right) for _ in range(5)))
    _, asked = reviews.asked
    assert (asked["user"], asked["groups"], asked["extra"]) == (
        "reader",
        ["staff"],
        {"scopes": ["read"]},
    )

    now, reviews.error = access.CACHE_SECONDS, KubeError("cannot reach 10.96.0.1")
    with pytest.raises(HTTPException) as refusal:
        await guard.require(TOKEN, right)
    assert refusal.value.status_code == 503
    assert "10.96.0.1" not in refusal.value.detail
    assert "10.96.0.1" in caplog.text
    assert TOKEN not in caplog.text

    reviews.error = None
    assert (await guard.require(TOKEN, right)).name == "reader"


async def test_many_new_tokens_take_few_of_the_operators_requests():
    reviews = Reviews()
    reviews.is_open.clear()
    checker = Access(reviews)
    asking = [asyncio.create_task(checker.user_of(str(n))) for n in range(access.MOST_WAITING + 1)]
    with pytest.raises(KubeError, match="too many"):
        await asking.pop()
    assert len(reviews.asked) == 4
    reviews.is_open.set()
    assert set(await asyncio.gather(*asking)) == {None}


async def test_only_the_newest_answers_are_kept():
    cache, asked = TtlCache(60, max_size=2), []

    async def ask():
        asked.append(key)

    for key in "abacba":
        await cache.get(key, ask)
    assert "".join(asked) == "abca"


def test_only_a_service_account_has_a_namespace():
    names = ("system:serviceaccount:red:ci", "oidc:red:ci", "system:node:n1", "red")
    assert [User(name).namespace for name in names] == ["red", None, None, None]
