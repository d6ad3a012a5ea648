"""Tells a gate container of a release that its volume does not show yet.

A kubelet fills the volume when the pod is bound, and takes over a second more to refresh it and to
see the gate end. So the gate also asks the replica that admitted it. The reply is a token whose
hash is in the pod's spec: the network can withhold it, but cannot forge it.
"""

import asyncio
import hashlib
import hmac
import secrets
from contextlib import suppress

from railwright.agents import gate
from railwright.k8s.kinds import Json
from railwright.operator.sources.pods import Pod
from railwright.operator.sources.workloads import Workloads

PATH = "/release"
ANSWER_SECONDS = 0.8
"""The gate gives up after a second."""


class ReleaseTokens:
    def __init__(self, workloads: Workloads, url: str) -> None:
        """`url` must reach this very process, since no other has its key."""
        self._workloads, self._url = workloads, url
        self._key = secrets.token_bytes()
        self._uids: dict[str, set[str]] = {}
        self._changed: dict[str, asyncio.Event] = {}
        workloads.listeners.append(self._on_pod)

    def variables(self) -> list[Json]:
        """Returns the environment variables for a new pod's gate container."""
        nonce = secrets.token_hex(16)
        values = {
            gate.TOKEN_URL: f"{self._url}{PATH}/{nonce}",
            gate.TOKEN_HASH: hashlib.sha256(self._token(nonce)).hexdigest(),
        }
        return [{"name": name, "value": value} for name, value in values.items()]

    async def once_released(self, nonce: str) -> bytes | None:
        """Returns the token, or None if the pod is still held after a short wait."""
        with suppress(TimeoutError):
            async with asyncio.timeout(ANSWER_SECONDS):
                # If a pod bypassed the webhook with a copy of the nonce, neither gets the token.
                while len(uids := self._uids.get(nonce, ())) == 1:
                    pod = self._workloads.pods[next(iter(uids))]
                    if pod.gated_by and not pod.held_by:
                        return self._token(nonce)
                    await self._changed.setdefault(nonce, asyncio.Event()).wait()
        return None

    def _token(self, nonce: str) -> bytes:
        return hmac.digest(self._key, nonce.encode(), "sha256").hex().encode()

    def _on_pod(self, pod: Pod, has_gone: bool) -> None:
        if not pod.nonce:
            return
        uids = self._uids.setdefault(pod.nonce, set())
        (uids.discard if has_gone else uids.add)(pod.uid)
        if not uids:
            del self._uids[pod.nonce]
        if changed := self._changed.pop(pod.nonce, None):
            changed.set()
