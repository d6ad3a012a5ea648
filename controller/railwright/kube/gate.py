"""Releases each held pod once its ports on one fabric are isolated, and says why until then."""

import math
from collections.abc import Callable
from contextlib import suppress
from time import monotonic

from railwright.api.base import Ref
from railwright.api.intent import FabricIntent
from railwright.fabric.inventory import Inventory
from railwright.fabric.topology import PortId
from railwright.kube.client import POD, Conflict, Json, KubeError, NotFound
from railwright.kube.derive import Deriver
from railwright.kube.metrics import Metrics
from railwright.kube.pods import WAITING_PREFIX, Pod, key_for, release_patch
from railwright.kube.status import record_event
from railwright.kube.store import Store
from railwright.kube.worklist import Worklist
from railwright.kube.workloads import Workloads
from railwright.plan.health import AUDITING
from railwright.plan.model import Ready, Refused, Verdict, Waiting
from railwright.plan.planner import Planner

EXPLAIN_SECONDS = 3.0
"""Most waits are over sooner, and then cost each pod one patch."""
_RUSHED_EXPLAIN_SECONDS = 15.0
"""While other pods are starting. Or a backlog would grow by the patches that tell of it."""
_PASSING = ("Gathering", "Recording", "Progressing", "Programming", "Handover")
_BETWEEN_RELEASES_SECONDS = 0.5
_LONGEST_MESSAGE = 500


class Gate:
    def __init__(
        self,
        fabric: str,
        store: Store,
        workloads: Workloads,
        planner: Planner,
        deriver: Deriver,
        metrics: Metrics,
        on_release: Callable[[Ref, float], None],
    ) -> None:
        """`on_release` is told a pod's intent, and how long the pod waited."""
        self.work: Worklist[str] = Worklist(self._reconcile)
        self.held: dict[str, float] = {}
        """Since when each pod has been bound."""
        self._releasing_until = -math.inf
        self._refused: set[str] = set()
        self._fabric = fabric
        self._store = store
        self._workloads = workloads
        self._planner = planner
        self._deriver = deriver
        self._metrics = metrics
        self._on_release = on_release
        self._inventory = store.inventory
        self._verdicts: dict[str, Verdict] = {}
        self._patched: dict[str, Verdict] = {}
        self._patched_at: dict[str, float] = {}
        self._beyond_reach: dict[str, Ref] = {}
        """Nodes on a Switch that did not load. Their ports may have anyone's permits."""

    @property
    def is_rushed(self) -> bool:
        """Whether pods are being released, or one came so lately that it probably soon will be."""
        expected_until = max(self.held.values(), default=-math.inf) + EXPLAIN_SECONDS
        return bool(self.held) and monotonic() < max(expected_until, self._releasing_until)

    def rewired(self, inventory: Inventory) -> None:
        self._inventory = inventory
        self._verdicts.clear()  # A node may now have ports that they did not cover.
        broken = filter(None, map(self._store.objects.get, inventory.resources.broken))
        ours = (stored for stored in broken if stored.fabric == self._fabric)
        self._beyond_reach = {node: stored.ref for stored in ours for node in stored.nodes}
        for pod in self._workloads.pods.values():
            self.on_pod(pod, has_gone=False)

    def on_pod(self, pod: Pod, has_gone: bool) -> None:
        if self._fabric in pod.held_by and pod.node and pod.life == "Alive" and not has_gone:
            self.held[pod.uid] = self._workloads.bound_since[pod.uid]
            self.work.add([pod.uid])
        else:
            self.held.pop(pod.uid, None)
            self._verdicts.pop(pod.uid, None)
            self._patched.pop(pod.uid, None)
            self._patched_at.pop(pod.uid, None)
            self._refused.discard(pod.uid)

    def on_verdict(self, intent: FabricIntent, verdict: Verdict, *, is_sound: bool) -> None:
        """The verdict is on this very version of the intent, so it covers the pods listed."""
        members = [m for m in intent.spec.members if not self.held.keys().isdisjoint(m.pods)]
        if not members:
            return
        is_served = isinstance(verdict, Ready) or verdict.reason == AUDITING
        asks_by_port = is_sound and not is_served
        startable = self._planner.ports_to_start_on(intent.ref.key) if asks_by_port else ()
        for member in members:
            ports = self._ports(member.node, member.nics)
            passes = is_served or bool(ports and ports.issubset(startable))
            for uid in self.held.keys() & member.pods:
                self._verdicts[uid] = Ready("Isolated", "") if passes else verdict
                self.work.add([uid])

    def _ports(self, node: str, nics: list[str] | None = None) -> set[PortId]:
        topology = self._planner.topology
        return {
            port
            for port in topology.nodes.get(node, ())
            if topology.switches[port.switch].spec.forwards
            and (nics is None or topology.ports[port].peer.nic in nics)
        }

    def _verdict(self, pod: Pod) -> Verdict:
        topology, inventory = self._planner.topology, self._inventory
        if (
            topology.fabric.spec.mode != "Observe"
            and not topology.is_open
            and (switch := self._beyond_reach.get(pod.node))
        ):
            return Refused("SwitchInvalid", f"{switch} has a fault; its status says which")
        leaves = {port.switch for port in topology.nodes.get(pod.node, ())}
        is_listed = self._deriver.intent_of(pod) is not None
        has_no_need = (
            topology.is_open
            or all(topology.mode_of(leaf) != "Enforce" for leaf in leaves)
            or (not is_listed and self._deriver.is_stranger(pod))
        )
        # The webhook may have seen an edit that has yet to reach the Planner.
        if has_no_need and self._store.is_at_rest and inventory is self._store.inventory:
            return Ready("NotEnforcing", "")
        if not is_listed and pod.namespace not in inventory.tenants:
            return Waiting("UnknownTenant", f"no Tenant has namespace {pod.namespace}")
        return self._verdicts.get(pod.uid, Waiting("Gathering", "its job's other pods are awaited"))

    async def _reconcile(self, uid: str) -> None:
        if uid not in self.held:
            return
        pod, waited = self._workloads.pods[uid], monotonic() - self.held[uid]
        verdict, patched = self._verdict(pod), self._patched.get(uid)
        if isinstance(patched, Ready) or patched == verdict:
            return
        if isinstance(verdict, Ready):
            patch = release_patch(uid, self._fabric)
        elif waited < EXPLAIN_SECONDS:
            self.work.add_later(uid, EXPLAIN_SECONDS - waited)
            return
        elif self._can_wait(uid, verdict):
            self.work.add_later(uid, EXPLAIN_SECONDS)
            return
        else:
            why = f"{verdict.reason}: {verdict.message}"[:_LONGEST_MESSAGE]
            annotations = {key_for(WAITING_PREFIX, self._fabric): why}
            patch = {"metadata": {"uid": uid, "annotations": annotations}}
        in_all = waited + self._workloads.waited_before.get(uid, 0)
        intent = self._deriver.intent_of(pod)
        with suppress(NotFound):
            await self._patch(pod, patch, intent)
            if isinstance(verdict, Ready):
                self._releasing_until = monotonic() + _BETWEEN_RELEASES_SECONDS
                self._metrics.gate_seconds.labels(self._fabric).observe(in_all)
                if intent:
                    self._on_release(intent, in_all)
        if uid in self.held:
            self._patched[uid], self._patched_at[uid] = verdict, monotonic()

    def _can_wait(self, uid: str, why: Verdict) -> bool:
        silent_for = monotonic() - self._patched_at.get(uid, self.held[uid])
        return why.reason in _PASSING and silent_for < _RUSHED_EXPLAIN_SECONDS and self.is_rushed

    async def _patch(self, pod: Pod, patch: Json, intent: Ref | None) -> None:
        """A pod that a policy keeps us from changing cannot be told why, so its intent is."""
        try:
            await self._store.client.patch(POD, pod.name, patch, pod.namespace)
        except KubeError as error:
            stored = self._store.objects.get(intent) if intent else None
            is_refusal = not (error.transient or isinstance(error, Conflict | NotFound))
            if stored and is_refusal and pod.uid in self.held and pod.uid not in self._refused:
                self._refused.add(pod.uid)
                why = f"{error}; let the operator annotate pod {pod.name}"
                await record_event(self._store, stored, Refused("ReleaseRefused", why))
            raise
