"""Removes what the operator made in the cluster: finalizers, taints, labels and resources."""

import asyncio
import re
from collections.abc import Collection
from contextlib import suppress
from typing import get_args

from railwright.api.reasons import Reason
from railwright.cli.shared.start_gate import count_changed, disable_webhook, release_pods
from railwright.cli.shared.transcript import Transcript
from railwright.cli.uninstall.switches import UninstallPlan
from railwright.common.text import counted, listed
from railwright.executor.planning import Problem
from railwright.executor.state_store import Document
from railwright.k8s import store
from railwright.k8s.client import KubeClient
from railwright.k8s.kinds import LEASE, NODE, POD, SECRET, Json, Kind
from railwright.k8s.names import lease_name, secret_name
from railwright.k8s.transport import Conflict, NotFound
from railwright.operator.quarantine import key_of
from railwright.operator.sources.nodes import reduce_node
from railwright.operator.sources.pods import POD_FINALIZER
from railwright.operator.status import FINALIZER

_TAINT = re.compile(r"[-a-z]+\.railwright\.dev/.+")
_MOST_PASSES = 10


async def release_all_pods(client: KubeClient, transcript: Transcript) -> bool:
    """Disables the webhook, and releases every pod. Returns whether anything changed."""
    changed = await transcript.attempt("The webhook", Reason.NOT_WITHDRAWN, disable_webhook(client))
    changed |= await transcript.attempt("Held pods", Reason.NOT_RELEASED, release_pods(client))
    changed |= await transcript.attempt("Pods", Reason.FINALIZER_LEFT, _strip_pods(client))
    return changed


async def clean_up(
    client: KubeClient, found: UninstallPlan, transcript: Transcript, *, keep_base: bool
) -> None:
    """Deletes the resources and the stored state, after every switch is restored.

    Fabrics say where the ledgers are, so they are deleted after the ledgers and the Switches.
    That lets an interrupted run be repeated.
    """
    uids = {resource.metadata.uid for resource in found.inputs.resources.items.values()}
    if not keep_base:
        await transcript.attempt("Ledgers", Reason.NOT_DELETED, _delete_records(client, found))
    for kind in (store.API_KINDS["Switch"], store.API_KINDS["Fabric"]):
        if transcript.problems:
            return
        await transcript.attempt(kind.plural, Reason.NOT_DELETED, _delete_all(client, kind, uids))
    # A running operator keeps making intents and taints until it sees that its Fabric is gone.
    for _ in range(_MOST_PASSES):
        if transcript.problems or not await _clean_up_once(client, transcript):
            break
        await asyncio.sleep(2 * store.QUIET_SECONDS)
    else:
        hint = "stop the operator and any GitOps sync, and run this again"
        transcript.problems.append(Problem("Resources", Reason.KEEP_COMING_BACK, hint))
    if not transcript.problems:
        await transcript.attempt("Leases", Reason.NOT_DELETED, _delete_leases(client, found))


async def _clean_up_once(client: KubeClient, transcript: Transcript) -> bool:
    # A recreated Fabric or Switch may have been enforced again, so it is unsafe to delete.
    kinds = store.API_KINDS["Fabric"], store.API_KINDS["Switch"]
    if back := [item for kind in kinds for item in await client.list(kind)]:
        names = listed(f"{item['kind']} {key_of(item)}" for item in back)
        hint = "stop what applies it or has a finalizer on it, and run this again"
        transcript.problems.append(Problem(names, Reason.STILL_THERE, hint))
        return False
    changed = await release_all_pods(client, transcript)
    changed |= await transcript.attempt("Nodes", Reason.TAINT_LEFT, _untaint(client))
    changed |= await transcript.attempt("Nodes", Reason.LABEL_LEFT, _unlabel(client))
    for kind in (kind for kind in store.API_KINDS.values() if kind not in kinds):
        deleting = _delete_all(client, kind)
        changed |= await transcript.attempt(kind.plural, Reason.NOT_DELETED, deleting)
    return changed


def _without(finalizer: str, item: Json) -> Json | None:
    finalizers = item["metadata"].get("finalizers", [])
    others = [other for other in finalizers if other != finalizer]
    return {"metadata": {"finalizers": others}} if others != finalizers else None


async def _strip_pods(client: KubeClient) -> str:
    def strip(pod: Json) -> Json | None:
        return _without(POD_FINALIZER, pod)

    pods = await client.list(POD, keep=strip)
    count = await count_changed(lambda pod: client.amend(POD, pod, strip), pods)
    return f"Took the finalizer off {counted(count, 'pod')}." if count else ""


async def _untaint(client: KubeClient) -> str:
    def untaint(node: Json) -> Json | None:
        taints = node["spec"].get("taints", [])
        others = [taint for taint in taints if not _TAINT.fullmatch(taint["key"])]
        labels = dict.fromkeys(filter(_TAINT.fullmatch, node["metadata"].get("labels", ())))
        patch = {"metadata": {"labels": labels}, "spec": {"taints": others}}
        return patch if labels or others != taints else None

    count = await count_changed(lambda n: client.amend(NODE, n, untaint), await client.list(NODE))
    return f"Took the taints off {counted(count, 'node')}." if count else ""


async def _unlabel(client: KubeClient) -> str:
    def unlabel(node: Json) -> Json | None:
        labels = dict.fromkeys(reduce_node(node).labels)
        return {"metadata": {"labels": labels}} if labels else None

    nodes = await client.list(NODE.metadata)
    count = await count_changed(lambda node: client.amend(NODE.metadata, node, unlabel), nodes)
    return f"Took the topology labels off {counted(count, 'node')}." if count else ""


async def _delete_all(client: KubeClient, kind: Kind, uids: Collection[str] | None = None) -> str:
    async def delete(item: Json) -> bool:
        metadata = item["metadata"]
        name, namespace = metadata["name"], metadata.get("namespace")
        # Delete first, since no finalizer can be added to an object that is being deleted.
        with suppress(NotFound, Conflict):
            await client.delete(kind, name, namespace, uid=metadata["uid"])
            await client.amend_named(kind, name, strip, namespace)
        return "deletionTimestamp" not in metadata or bool(strip(item))

    def strip(item: Json) -> Json | None:
        return _without(FINALIZER, item) if "deletionTimestamp" in item["metadata"] else None

    items = (i for i in await client.list(kind) if uids is None or i["metadata"]["uid"] in uids)
    count = await count_changed(delete, items)
    return f"Deleted {counted(count, kind.kind)}." if count else ""


async def _delete_named(client: KubeClient, kind: Kind, names: list[tuple[str, str]]) -> int:
    async def delete(place: tuple[str, str]) -> bool:
        with suppress(NotFound):
            await client.delete(kind, *place)
            return True
        return False

    return await count_changed(delete, names)


async def _delete_records(client: KubeClient, found: UninstallPlan) -> str:
    names = [
        (secret_name(switch, document), namespace)
        for plan in found.plans
        if (namespace := plan.topology.fabric.status.operator_namespace)
        for switch in plan.goal.to_unmanage
        for document in get_args(Document)
    ]
    count = await _delete_named(client, SECRET, names)
    return f"Deleted the ledgers and histories: {counted(count, 'Secret')}." if count else ""


async def _delete_leases(client: KubeClient, found: UninstallPlan) -> str:
    names = [
        (lease_name(name, plane), namespace)
        for name, topology in found.inputs.topologies.items()
        if (namespace := topology.fabric.status.operator_namespace)
        for plane in (None, *topology.planes[1:])
    ]
    count = await _delete_named(client, LEASE, names)
    return f"Deleted {counted(count, 'Lease')}." if count else ""
