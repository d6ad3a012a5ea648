"""Attributes each host port's activity to its job and tenant, and permit hits to their owner.

Counters do not show when in an interval they changed, so an interval in which a port changed owner
counts for neither. Totals therefore err low, and report how much time they cover.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from railwright.counters.activity import Activity
from railwright.counters.congestion import peak_of
from railwright.counters.counts import NOTHING, Counts, total
from railwright.counters.sample import REFRESH_SECONDS
from railwright.counters.totals import JobTotals, TenantTotals
from railwright.isolation.names import ALLOW_OWNER, AUDIT_OWNER, DROP_OWNER, GUARD_OWNER, owner_in
from railwright.topology.cabling import PortId

WATERMARK_SECONDS = 180
"""The maximum age of a watermark: SONiC polls them every 60 s, and clears them every 120 s."""
IDLE_TENANT_SECONDS = 3600
RULE_KINDS = ("permit", "drop", "audit", "allow")
_KIND_OF = {GUARD_OWNER: "drop", DROP_OWNER: "drop", AUDIT_OWNER: "audit", ALLOW_OWNER: "allow"}


@dataclass(eq=False, slots=True)
class _Job:
    tenant: str
    owner: str
    started: float
    resized: float
    port_seconds: float
    """The port-seconds held up to the last resize."""
    ports: frozenset[PortId] = frozenset()
    counted_seconds: float = 0
    counts: Counts = NOTHING
    permitted: int = 0
    peak: int | None = None
    is_shared: bool = False
    lacks_drops: bool = False

    @property
    def has_own_rules(self) -> bool:
        """A job's owner name extends its tenant's, and a tenant's has at most one underscore."""
        return self.owner.count("_") > 1


class _Vacated(NamedTuple):
    at: float = -math.inf
    tenant: str = ""
    by_another_at: float = -math.inf
    """When a job of any other tenant last left the port."""


_NEVER = _Vacated()


@dataclass(slots=True)
class _Port:
    holders: dict[_Job, float] = field(default_factory=dict)
    """The jobs that use the port, with when each started to."""
    vacated: _Vacated = _NEVER

    def leave(self, job: _Job, now: float) -> None:
        del self.holders[job]
        last = self.vacated
        another = last.by_another_at if last.tenant == job.tenant else last.at
        self.vacated = _Vacated(now, job.tenant, another)

    def jobs(self, start: float, end: float) -> list[_Job]:
        """Returns the jobs that held the port throughout, or else its only holder."""
        present = [job for job, since in self.holders.items() if since < end]
        if len(present) == 1 and self.vacated.at <= start:
            return present
        return [job for job in present if self.holders[job] <= start]

    def tenant(self, start: float, end: float) -> str | None:
        tenants = {job.tenant for job, since in self.holders.items() if since < end}
        if self.vacated.at > start:
            tenants.add(self.vacated.tenant)
        return tenants.pop() if len(tenants) == 1 and self.vacated.by_another_at <= start else None


class Attribution:
    """Running totals for each job and tenant. All times are in seconds, on one clock."""

    def __init__(self) -> None:
        self.tenants: dict[str, TenantTotals] = {}
        self._jobs: dict[str, _Job] = {}
        self._ports: dict[str, dict[str, _Port]] = {}
        self._owners: dict[str, dict[_Job, None]] = {}
        self._last_job_at: dict[str, float] = {}

    @property
    def keys(self) -> Collection[str]:
        return self._jobs.keys()

    def hold(
        self,
        key: str,
        tenant: str,
        owner: str,
        ports: frozenset[PortId],
        now: float,
        age: float = 0,
    ) -> None:
        """Records a job's ports. `age` is how long it had run, uncounted, when first seen."""
        job = self._jobs.get(key)
        if job and (job.tenant, job.owner) != (tenant, owner):
            self.end(key, now)
            age, job = now - job.started, None
        if job is None:
            job = self._jobs[key] = _Job(tenant, owner, now - age, now, age * len(ports))
            self._owners.setdefault(owner, {})[job] = None
            self.tenants.setdefault(tenant, TenantTotals())
        if ports is not job.ports and ports != job.ports:
            self._resize(job, ports, now)

    def end(self, key: str, now: float) -> JobTotals | None:
        totals = self.totals(key, now)
        if job := self._jobs.pop(key, None):
            self._resize(job, frozenset(), now)
            del self._owners[job.owner][job]
            if not self._owners[job.owner]:
                del self._owners[job.owner]
            self._last_job_at[job.tenant] = now
        return totals

    def totals(self, key: str, now: float) -> JobTotals | None:
        if not (job := self._jobs.get(key)):
            return None
        held = job.port_seconds + len(job.ports) * (now - job.resized)
        return JobTotals(
            job.tenant,
            len(job.ports),
            now - job.started,
            min(job.counted_seconds / held, 1.0) if held else 0.0,
            job.counts,
            job.permitted if job.has_own_rules else None,
            job.peak,
            job.is_shared,
            job.lacks_drops,
        )

    def bill(
        self,
        switch: str,
        activity: Activity,
        counts: Mapping[str, Counts],
        start: float,
        end: float,
        *,
        lacks_drops: bool = False,
    ) -> None:
        jobs: dict[_Job, list[Counts]] = defaultdict(list)
        tenants: dict[str, list[Counts]] = defaultdict(list)
        # Queue counters lag, so they may include traffic from before the interval.
        earliest = start - REFRESH_SECONDS
        for name, port in self._ports.get(switch, {}).items():
            if name not in counts:
                continue
            if tenant := port.tenant(earliest, end):
                tenants[tenant].append(counts[name])
            for job in port.jobs(earliest, end):
                jobs[job].append(counts[name])
                job.counted_seconds += end - max(start, port.holders[job])
                job.is_shared |= len(port.holders) > 1 or port.vacated.at > earliest
            if (peak := peak_of(activity.ports[name])) is not None:
                for job in port.jobs(end - WATERMARK_SECONDS, end):
                    job.peak = max(job.peak or 0, peak)
        for job, its in jobs.items():
            job.counts = total([job.counts, *its])
            job.lacks_drops |= lacks_drops
        for tenant, its in tenants.items():
            self._add(tenant, its)
        self._bill_permits(activity.rule_hits)

    def tidy(self, switches: Collection[str], now: float) -> None:
        """Forgets tenants that have had no job for a long time, and switches that are gone."""
        busy = {job.tenant for job in self._jobs.values()}
        for tenant, at in list(self._last_job_at.items()):
            if tenant not in busy and now - at > IDLE_TENANT_SECONDS:
                del self._last_job_at[tenant], self.tenants[tenant]
        for switch in [name for name in self._ports if name not in switches]:
            if not any(port.holders for port in self._ports[switch].values()):
                del self._ports[switch]

    def _resize(self, job: _Job, ports: frozenset[PortId], now: float) -> None:
        job.port_seconds += len(job.ports) * (now - job.resized)
        for switch, name in job.ports - ports:
            self._ports[switch][name].leave(job, now)
        for switch, name in ports - job.ports:
            known = self._ports.setdefault(switch, {})
            if name not in known:
                known[name] = _Port()
            known[name].holders[job] = now
        job.ports, job.resized = ports, now

    def _bill_permits(self, hits: Mapping[str, int]) -> None:
        by_owner: Counter[str] = Counter()
        for rule, packets in hits.items():
            by_owner[owner_in(rule)] += packets
        for owner, packets in by_owner.items():
            if job := next(iter(self._owners.get(owner, ())), None):
                job.permitted += packets
            self._add(job.tenant if job else owner.partition("_")[0], [], packets)

    def _add(self, tenant: str, counts: list[Counts], permitted: int = 0) -> None:
        """Adds only to known tenants, so that a name on a switch never becomes a metric label."""
        if was := self.tenants.get(tenant):
            packets = was.permitted_packets + permitted
            self.tenants[tenant] = TenantTotals(total([was.counts, *counts]), packets)


def hits_by_kind(activity: Activity) -> Counter[str]:
    """Sums hits by kind of rule. Deny rules cover all host ports, so belong to no tenant."""
    hits: Counter[str] = Counter()
    for rule, packets in activity.rule_hits.items():
        hits[_KIND_OF.get(owner_in(rule), "permit")] += packets
    return hits
