"""Kills and pauses the leading operator, and reboots leaves, while jobs and Tenants come and go.

The seed fixes the choices. What they meet depends on timing, so a run does not repeat exactly.
"""

import asyncio
import inspect
import itertools
import json
import os
import signal
from collections import Counter
from dataclasses import dataclass, field
from random import Random
from time import monotonic, strftime

from railwright.k8s import kinds
from railwright.k8s.names import lease_name
from railwright.k8s.store import API_KINDS, INTENT
from railwright.lab.cluster import ClusterError
from railwright.lab.cluster.nodes import ENDED, is_held
from tests.fabrics import clos, spec_of, topology_of
from tests.operator.chaos import jobs as chaos_jobs
from tests.operator.chaos.checker import Witness
from tests.operator.chaos.jobs import GUEST_PREFIX, GUEST_VRF, NODES, PATIENCE, RED_PREFIX, Jobs
from tests.operator.chaos.pauses import LateWrites
from tests.operator.chaos.reboots import MOST_RENEWALS, Reboots
from tests.operator.chaos.taps import Tap, reviewing, rule
from tests.operator.replicas import LEASE_SECONDS, running_replicas
from tests.operator.site import eventually
from tests.planner.samples import compact, with_prefixes, with_sites_vrfs, with_vrfs
from tests.witness import without_markers

RAILS = 2
DURING_A_SET, SET_IN_TRANSIT = "during a Set", "with a Set on its way"
AT_A_RELEASE, AT_ANY_TIME = "as a release was being stored", "at any time"
AIMS = {AT_A_RELEASE: 4, DURING_A_SET: 14, SET_IN_TRANSIT: 6, AT_ANY_TIME: 14}
"""The moments that faults aim at, and how many of each may pass first. A count, unlike a delay,
lets a leader get as far on a slow machine as on a fast one. Any time is a renewal of the Lease."""
SHORT_PAUSES, LONG_PAUSES = "pauses within the Lease", "pauses beyond the Lease"
OF_A_FABRIC, OF_A_PLANE = "of a split fabric's leader", "of a plane's leader"
KILLS_PER_REBOOT, KILLS_PER_PAUSE = 5, 15
"""The second is for one pause of each length."""
_LONGEST_VACANCY_SECONDS = 120
_MOST_TERMS = 5
"""On a busy machine, a leader in peace can still lose its Lease."""


def states_of(twin):
    vrfs = {"ASIC_DB": {name: each.vrf for name, each in twin.asic.interfaces.items()}}
    return without_markers(twin.config), without_markers(twin.programmed()) | vrfs


@dataclass
class Report:
    seen: Counter = field(default_factory=Counter)
    kills: Counter = field(default_factory=Counter)
    """How many met each circumstance. One kill can meet several."""
    exposures: dict[str, list[float]] = field(default_factory=dict)
    violations: list[str] = field(default_factory=list)

    def __add__(self, other):
        exposures = {
            manner: self.exposures.get(manner, []) + other.exposures.get(manner, [])
            for manner in self.exposures | other.exposures
        }
        seen, kills = self.seen + other.seen, self.kills + other.kills
        return Report(seen, kills, exposures, self.violations + other.violations)


class Chaos:
    def __init__(self, site, replicas, witness, seed, logs, backend):
        self._logs, self.backend = logs, backend
        self.site, self.replicas, self.witness = site, replicas, witness
        self.random, self.kills = Random(seed), Counter()
        self.taps = {name: Tap(card) for name, card in site.server.cards.items()}
        self.in_transit = Counter()
        self.takeovers = self._renewals = 0
        self.has_struck_all, self._renewed_at = False, monotonic()
        self.jobs, self._reboots = Jobs(self), Reboots(self)
        self._aim = self._strike = None
        self._holders, self._renewed = {}, set()
        self._to_spare, self._is_churning, self._peace = 0, True, asyncio.Lock()
        witness.on_release = lambda: self._reach(AT_A_RELEASE)

    async def pause(self, most):
        await asyncio.sleep(self.random.uniform(0, most))

    async def until(self, is_met=lambda: False, *, renewals):
        """Whether it is met before the Lease has been renewed that often."""
        last = self._renewals + renewals
        while not (await met if inspect.iscoroutine(met := is_met()) else met):
            if self._renewals >= last:
                return False
            if monotonic() > self._renewed_at + _LONGEST_VACANCY_SECONDS:
                raise ClusterError("No replica renews the Lease")
            await asyncio.sleep(0.1)
        return True

    async def insist(self, is_met, violation, *, renewals=MOST_RENEWALS):
        """Leaders that are each cut short may get nothing done, so one is then left in peace."""
        if await self.until(is_met, renewals=renewals):
            return
        async with self._peace:
            self.witness.seen["times that the faults waited for the operator"] += 1
            for _ in range(_MOST_TERMS):
                takeovers = self.takeovers
                if await self.until(is_met, renewals=MOST_RENEWALS):
                    return
                if self.takeovers == takeovers:
                    break
        await self._save_state()
        peace = f"though a leader had {MOST_RENEWALS} renewals in peace"
        self.witness.report(f"{violation}, {peace}; {await self._why_pods_wait()}")

    async def _why_pods_wait(self):
        held = filter(is_held, await self.site.kube.list(kinds.POD))
        return {pod["metadata"]["name"]: pod["metadata"]["annotations"] for pod in held}

    async def _save_state(self):
        """A stall rarely comes again, so what it looked like is kept beside the logs."""
        listed = (kinds.POD, kinds.LEASE, *API_KINDS.values())
        state = {kind.kind: await self.site.kube.list(kind) for kind in listed}
        state["CONFIG_DB"] = {name: twin.config for name, twin in self.site.twins.items()}
        (self._logs / f"stall-{strftime('%H%M%S')}.json").write_text(json.dumps(state, indent=1))

    async def _follow_leases(self):
        """A renewal counts once every Lease has had one, since a job needs all its planes."""

        def on_change(old, new):
            name = (new or old)["name"]
            self._holders[name] = self.replicas.holder_of(new or {})
            self.takeovers += (old or {}).get("acquireTime") != (new or {}).get("acquireTime")
            self._renewed.add(name)
            if not new:
                del self._holders[name]
            if self._renewed >= self._holders.keys():
                self._renewed.clear()
                self._renewals, self._renewed_at = self._renewals + 1, monotonic()
                self._reach(AT_ANY_TIME)

        await self.replicas.watch_leases(on_change)

    def _leader_of(self, switch):
        plane = self.site.topology.switches[switch].spec.plane
        return self._holders.get(lease_name("f", plane)) or self._holders.get(lease_name("f"))

    async def _await_leader(self, other_than=None):
        async def probe():
            alive = self.replicas.by_pid.keys() - {other_than}
            return bool(self._holders) and alive >= {*self._holders.values()}

        await eventually(probe)

    async def _strike_at(self, aim, strike):
        """Returns the process id that `strike` was given."""
        struck = []
        async with self._peace:
            await self._await_leader()
        self._strike = lambda pid: (strike(pid), struck.append(pid))
        self._aim, self._to_spare = aim, self.random.randint(0, AIMS[aim])
        while not await self.until(lambda: struck, renewals=MOST_RENEWALS):
            self._aim, self._to_spare = AT_ANY_TIME, 0
            self.witness.seen["moments waited for in vain"] += 1
        return struck[0]

    def _reach(self, moment, switch=None):
        """It strikes without yielding, so that nothing happens between the moment and the signal.

        A Set's moment strikes its sender, and any other the holder of one of the Leases.
        """
        if moment != self._aim or not self._holders:
            return
        leader = (
            self._leader_of(switch) if switch else self.random.choice([*self._holders.values()])
        )
        if leader not in self.replicas.by_pid:
            return
        if self._to_spare:
            self._to_spare -= 1
            return
        self._strike(leader)
        self._aim = None

    def _kill(self, pid):
        self.replicas.kill(pid)
        if len({*self._holders.values()}) > 1:
            self.kills[OF_A_FABRIC if self._holders[lease_name("f")] == pid else OF_A_PLANE] += 1
        self.kills["in all"] += 1
        self.kills[DURING_A_SET] += any(twin.has_checkpoint for twin in self.site.twins.values())
        self.kills[SET_IN_TRANSIT] += self.in_transit.total() > 0
        self.kills[AT_A_RELEASE] += self._aim == AT_A_RELEASE
        self.kills["with a leaf rebooting or unrepaired"] += bool(self.witness.reboots)

    async def _kill_one(self, aim):
        await self._strike_at(aim, self._kill)
        await self.replicas.start()
        bound = [p for p in self.jobs.pods.items.values() if p.is_bound and p.phase not in ENDED]
        intents = await self.site.kube.list(INTENT)
        self.kills["with pods held"] += any(pod.is_held for pod in bound)
        self.kills["with pods running"] += not all(pod.is_held for pod in bound)
        self.kills["with a revocation due"] += any(not i["spec"]["members"] for i in intents)

    async def _stop_leader(self):
        aim = self.random.choice([*AIMS])
        return await self._strike_at(aim, lambda pid: os.kill(pid, signal.SIGSTOP))

    async def _pause_briefly(self):
        """Some end within its term, and some between that and the end of its Lease."""
        pid = await self._stop_leader()
        await self.pause(LEASE_SECONDS * 0.8)
        os.kill(pid, signal.SIGCONT)
        self.witness.seen[SHORT_PAUSES] += 1

    async def _pause_until_deposed(self):
        pid = await self._stop_leader()
        late = LateWrites(pid)
        async with late.watching(self):
            await self._await_leader(other_than=pid)
            await self.pause(1)
            late.is_counting, takeovers = True, self.takeovers
            os.kill(pid, signal.SIGCONT)
            await self.until(renewals=5)
        # On a busy machine the successor can lose the Lease, and the woken replica win it back.
        if self.takeovers == takeovers and pid not in self._holders.values():
            self.witness.seen["writes already on their way at a pause"] += late.counts.total()
            for fault in late.faults():
                self.witness.report(f"{self.replicas.by_pid[pid].name} woke deposed: {fault}")
        self.witness.seen[LONG_PAUSES] += 1

    async def _slow_down(self, switch, tasks):
        """Stops each of a switch's Sets for a while: on its way, or before or after a move."""
        faults = self.site.server.faults[switch]
        faults.programming_lag = 0.1
        while True:
            hold = faults.hold_next(self.random.choice([None, 0, 1]))
            stages = [tasks.create_task(event.wait()) for event in (hold.reached, hold.finished)]
            try:
                await asyncio.wait(stages, return_when=asyncio.FIRST_COMPLETED)
            finally:
                for stage in stages:
                    stage.cancel()
            if hold.reached.is_set():
                tasks.create_task(self._delay(switch, hold))

    async def _delay(self, switch, hold):
        in_transit, sender = hold.after_moves is None, self._leader_of(switch)
        self.in_transit[switch] += in_transit
        try:
            self._reach(SET_IN_TRANSIT if in_transit else DURING_A_SET, switch)
            await self.pause(0.2)
            is_orphan = sender and sender not in self.replicas.by_pid
            if is_orphan and (in_transit or self.random.random() < 0.5):
                await self._outlive_leader(releases=self.random.randint(0, 20) * in_transit)
        finally:
            self.in_transit[switch] -= in_transit
            hold.release()

    async def _outlive_leader(self, releases):
        """A Set that waits for releases lands once the nodes in it have changed hands."""
        seen = self.witness.seen
        due = seen["releases"] + releases
        await self._await_leader()
        await self.until(lambda: not self._is_churning or seen["releases"] >= due, renewals=100)
        await self.pause(1)
        seen["Sets that outlived their leader"] += 1

    async def _serve_every_node(self):
        jobs = self.jobs
        await jobs.delete_all()
        job = await jobs.submit("red", range(NODES))
        await jobs.await_start("red", job, range(NODES))
        await jobs.delete_all()

    async def _leftovers(self, configs):
        found = []
        for kind in (kinds.POD, INTENT):
            found += [
                f"{kind.kind} {i['metadata']['name']}" for i in await self.site.kube.list(kind)
            ]
        for node in await self.site.kube.list(kinds.NODE):
            found += [f"taint {taint['key']}" for taint in node["spec"].get("taints", ())]
        for name, twin in self.site.twins.items():
            for now, was in zip(states_of(twin), configs[name], strict=True):
                found += [
                    f"{name} {t}" for t in now.keys() | was.keys() if now.get(t) != was.get(t)
                ]
        return found

    def report(self):
        exposures = dict(self._reboots.exposures)
        return Report(self.witness.seen, self.kills, exposures, self.witness.violations)

    async def _strike_all(self, kills, on_kill):
        for count, aim in zip(range(kills), itertools.cycle(AIMS)):
            await self._kill_one(aim)
            on_kill(self.report())
            if count % KILLS_PER_REBOOT == 0:
                self._reboots.is_due.set()
            if count % KILLS_PER_PAUSE == 0:
                await self._pause_briefly()
                await self._pause_until_deposed()
        self.has_struck_all = True
        self._reboots.is_due.set()

    async def run(self, kills, on_kill):
        site, seen = self.site, self.witness.seen
        async with asyncio.TaskGroup() as tasks:
            chores = [*map(tasks.create_task, (self.replicas.probe(), self._follow_leases()))]
            await site.expect("Fabric", "f", "Converged")
            await site.expect_gate()
            for namespace in chaos_jobs.NAMESPACES:
                await site.expect_account(namespace)
            configs = {name: states_of(twin) for name, twin in site.twins.items()}
            slowing = (self._slow_down(switch, tasks) for switch in site.twins)
            others = self.jobs.pods.run(), self.jobs.clear_neighbours(), self._reboots.keep_copies()
            chores += map(tasks.create_task, (*slowing, *others))

            users = [*map(tasks.create_task, self.jobs.users())]
            rebooting = tasks.create_task(self._reboots.run())
            await self._strike_all(kills, on_kill)
            await rebooting
            for what in ("Tenants deleted", "releases of no Tenant's pods"):
                await self.insist(lambda what=what: seen[what], f"no {what}", renewals=PATIENCE)
            for user in users:
                user.cancel()
            await asyncio.wait(users)

            await self._await_leader()
            await self._serve_every_node()
            self._is_churning = False
            await site.server.settle()
            try:
                await eventually(lambda: self._leftovers(configs), [])
            except AssertionError:
                self.witness.report(f"left behind: {await self._leftovers(configs)}")
            for chore in chores:
                chore.cancel()


def _fabric(backend, shards):
    """Returns the resources and the switches. An External underlay's site provides the VRFs."""
    shape = {"nodes": NODES, "rails": RAILS, "per_leaf": 5, "planes": shards}
    if backend == "Acl":
        documents = with_prefixes(clos(**shape), red=RED_PREFIX)
        return documents, compact(documents)
    documents = with_vrfs(clos(**shape, underlay="External"), red=RED_PREFIX)
    spec_of(documents, "green").update(scope="Tenant", fabrics=[{"name": "f", "vrf": "VrfGreen"}])
    return documents, with_sites_vrfs(documents, "VrfRed", "VrfBlue", "VrfGreen", GUEST_VRF)


async def run_chaos(
    site, logs, *, kills, seed, shards=False, backend="Acl", on_kill=lambda report: None
):
    """The operators' logs go in the folder `logs`. With `shards`, each rail is a plane."""
    documents, configs = _fabric(backend, shards)
    await site.build(documents, configs)
    for name in (chaos_jobs.GUEST, chaos_jobs.NO_TENANT):
        await site.kube.create(kinds.NAMESPACE, {"metadata": {"name": site.namespace(name)}})
    witness = Witness(topology_of(documents), site.twins, (RED_PREFIX, GUEST_PREFIX))
    namespaces = [*map(site.namespace, chaos_jobs.NAMESPACES)]
    among = {"key": "kubernetes.io/metadata.name", "operator": "In", "values": namespaces}
    rules = [
        rule("", ["UPDATE", "DELETE"], ["pods", "pods/status"]),
        rule("", ["CREATE"], ["pods/binding"]),
    ]
    async with (
        reviewing(
            site,
            "witness",
            witness.on_pod_request,
            witness.report,
            rules=rules,
            namespaceSelector={"matchExpressions": [among]},
        ),
        running_replicas(site, logs, *["--sharding"] * shards) as replicas,
    ):
        chaos = Chaos(site, replicas, witness, seed, logs, backend)
        try:
            await chaos.run(kills, on_kill)
        except* ClusterError as crashes:
            witness.report(str(crashes.exceptions[0]))
    return chaos.report()
