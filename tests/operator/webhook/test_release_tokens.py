"""Who is given a release token."""

import asyncio
import hashlib

import pytest

from railwright.api.gate import Gate
from railwright.operator.sources.pods import RELEASED_PREFIX, reduce_pod
from railwright.operator.sources.workloads import Workloads
from railwright.operator.webhook import release_tokens
from railwright.operator.webhook.injection import add_gate
from railwright.operator.webhook.release_tokens import ReleaseTokens


class Admitted:
    """One pod's variables, as a replica gave them."""

    def __init__(self):
        self.workloads = Workloads(None)
        self.tokens = ReleaseTokens(self.workloads, "http://10.0.0.5:8080")
        self.env = self.tokens.variables()
        url, self.digest = (variable["value"] for variable in self.env)
        self.nonce = url.removeprefix("http://10.0.0.5:8080/release/")

    def see(self, uid, **releases):
        pod = {"metadata": {"namespace": "red", "uid": uid}, "spec": {"containers": []}}
        add_gate(pod, ["a", "b"], "gate", Gate(), self.env)
        pod["metadata"]["annotations"] |= {RELEASED_PREFIX + f: v for f, v in releases.items()}
        self.workloads.watch._store(uid, reduce_pod(pod))

    def ask(self):
        return self.tokens.once_released(self.nonce)


@pytest.fixture
def pod():
    return Admitted()


async def test_the_token_comes_with_the_last_fabrics_release(pod, monkeypatch):
    monkeypatch.setattr(release_tokens, "ANSWER_SECONDS", 60)
    pod.see("u-1", a="u-1")
    asking = asyncio.create_task(pod.ask())
    await asyncio.sleep(0)
    assert not asking.done()
    pod.see("u-1", a="u-1", b="u-1")
    assert hashlib.sha256(await asking).hexdigest() == pod.digest


@pytest.mark.parametrize("release", ["", "withdrawn", "u-2"])
async def test_a_held_pod_gets_none(pod, release, monkeypatch):
    monkeypatch.setattr(release_tokens, "ANSWER_SECONDS", 0.01)
    pod.see("u-1", a="u-1", b=release)
    assert await pod.ask() is None


async def test_a_released_copy_does_not_earn_a_held_pods_token(pod):
    pod.see("u-1")
    pod.see("u-2", a="u-2", b="u-2")
    assert await pod.ask() is None


async def test_a_pod_that_has_gone_is_forgotten(pod):
    pod.see("u-1", a="u-1", b="u-1")
    pod.workloads.watch._store("u-1", None)
    assert await pod.ask() is None


def test_no_two_pods_share_a_token(pod):
    assert not any(variable in pod.env for variable in pod.tokens.variables())
