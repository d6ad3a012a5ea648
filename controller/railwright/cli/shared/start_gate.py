"""Disables and enables the start gate (the init container that holds pods) without an operator."""

from collections.abc import Awaitable, Callable, Iterable
from typing import TypeVar

from railwright.common.text import counted
from railwright.executor.fan_out import map_bounded
from railwright.k8s.client import KubeClient
from railwright.k8s.kinds import NODE, POD, Json
from railwright.k8s.transport import KubeError
from railwright.operator.reconcilers.taints import DEDICATED, set_taints, taint_key
from railwright.operator.sources.pods import GATED_LABEL, reduce_pod, release_patch
from railwright.operator.webhook.registration import CONFIGURATION, WEBHOOKS, entry_name, turned

T = TypeVar("T")

_CONCURRENT_REQUESTS = 32


async def count_changed(work: Callable[[T], Awaitable[bool]], items: Iterable[T]) -> int:
    """Runs `work` on every item, and counts those that it changed. Failures are raised last."""
    errors = []

    async def attempt(item: T) -> bool:
        try:
            return await work(item)
        except KubeError as error:
            errors.append(error)
            return False

    done = sum(await map_bounded(attempt, items, _CONCURRENT_REQUESTS))
    if errors:
        raise KubeError(f"{counted(len(errors), 'request')} failed, such as {errors[0]}")
    return done


async def disable_webhook(client: KubeClient, fabric: str | None = None) -> str:
    """Disables one fabric's webhook entry, or all if None. Returns a message if one changed."""
    done = await _turn_webhook(client, fabric, on=False)
    return "Disabled the webhook, so new pods are not held." if done else ""


async def enable_webhook(client: KubeClient, fabric: str) -> str:
    """Enables a fabric's webhook entry. Returns a message if it changed."""
    done = await _turn_webhook(client, fabric, on=True)
    refusal = "While no operator answers, pods that use the fabric cannot be created."
    return f"Enabled the webhook. {refusal}" if done else ""


async def _turn_webhook(client: KubeClient, fabric: str | None, *, on: bool) -> bool:
    def is_gate(name: str) -> bool:
        return name == entry_name(fabric) if fabric else name.endswith(entry_name(""))

    def turn(configuration: Json) -> Json | None:
        found = configuration.get("webhooks", [])
        entries = [turned(entry, on=on) if is_gate(entry["name"]) else entry for entry in found]
        return {"webhooks": entries} if entries != found else None

    found = await client.list(WEBHOOKS, fields=f"metadata.name={CONFIGURATION}")
    return any([await client.amend(WEBHOOKS, configuration, turn) for configuration in found])


async def release_pods(client: KubeClient, fabric: str | None = None) -> str:
    """Releases the pods that one fabric holds, or all if None. Returns a message if any were."""

    def release(item: Json) -> Json | None:
        pod = reduce_pod(item)
        if not pod or pod.life == "Ended":
            return None
        patches = (release_patch(pod.uid, name) for name in pod.held_by if fabric in (None, name))
        annotations = {k: v for p in patches for k, v in p["metadata"]["annotations"].items()}
        return {"metadata": {"annotations": annotations}} if annotations else None

    held = await client.list(POD, labels=GATED_LABEL, keep=release)
    count = await count_changed(lambda item: client.amend(POD, item, release), held)
    return f"Released {counted(count, 'held pod')}." if count else ""


async def untaint_dedicated(client: KubeClient, fabric: str) -> str:
    """Removes dedicated nodes' taint, since only the webhook gives new pods its toleration."""
    key = taint_key(DEDICATED, fabric)
    names = [node["metadata"]["name"] for node in await client.list(NODE.metadata, labels=key)]
    count = await count_changed(lambda name: set_taints(client, name, {key: None}), names)
    return f"Took the taint off {counted(count, 'dedicated node')}." if count else ""
