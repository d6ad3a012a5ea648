"""The operator's Prometheus metrics. Gauges are read at each scrape, so none outlives a Lease."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from prometheus_client import CollectorRegistry, Counter, Histogram, ProcessCollector
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from railwright.api.reasons import DRIFT
from railwright.executor.events import Event, Sent
from railwright.telemetry.collector import TelemetryCollector

_SECONDS = (0.1, 0.25, 0.5, 1, 2, 4, 8, 15, 30, 60, 120, 300, 600)
_GAUGES = {
    "leader": ("1 where this replica leads the fabric.", ()),
    "shards": ("1 for each plane whose switches this replica serves.", ("plane",)),
    "pods_held": ("Bound pods that wait at the gate.", ()),
    "pods_ungated": ("Pods that use the fabric and have no gate.", ()),
    "nodes_quarantined": ("Nodes whose ports stay with a lost pod's owner.", ()),
    "switches": ("Switches by the reason of their Ready condition.", ("reason",)),
    "ports_miscabled": ("Ports whose LLDP neighbour is not the declared one.", ("switch",)),
    "findings": ("What `verify` finds on a switch, by its kind.", ("switch", "reason")),
    "rules": ("Isolation rules on a leaf.", ("switch",)),
    "rule_budget": ("Isolation rules that a leaf may hold.", ("switch",)),
}


class Reading(NamedTuple):
    gauge: str
    value: float
    labels: tuple[str, ...] = ()


class Metrics(Collector):
    def __init__(self) -> None:
        self.registry = registry = CollectorRegistry()
        self._sources: list[tuple[dict[str, str], Callable[[], Iterable[Reading]]]] = []
        self.gate_seconds = Histogram(
            "railwright_gate_seconds",
            "From a pod's binding to the end of its gate container.",
            ["fabric"],
            buckets=_SECONDS,
            registry=registry,
        )
        self._set_seconds = Histogram(
            "railwright_set_seconds",
            "How long a switch took to answer a Set.",
            ["fabric", "stage", "outcome"],
            buckets=_SECONDS,
            registry=registry,
        )
        self._repairs = Counter(
            "railwright_drift_repairs",
            "Sets that undid someone else's change.",
            ["fabric", "reason"],
            registry=registry,
        )
        ProcessCollector(registry=registry)
        registry.register(self)
        self.telemetry = TelemetryCollector()
        registry.register(self.telemetry)

    @contextmanager
    def reading(
        self, labels: dict[str, str], source: Callable[[], Iterable[Reading]]
    ) -> Iterator[None]:
        """`labels` has the fabric and, if that is split, the plane."""
        self._sources.append((labels, source))
        try:
            yield
        finally:
            self._sources.remove((labels, source))

    def count(self, fabric: str, event: Event) -> None:
        if isinstance(event, Sent):
            change, outcome = event.change, "failed" if event.error else "ok"
            self._set_seconds.labels(fabric, change.stage, outcome).observe(event.seconds)
            if change.why.reason in DRIFT:
                self._repairs.labels(fabric, change.why.reason).inc()

    def collect(self) -> Iterator[GaugeMetricFamily]:
        families = {
            name: GaugeMetricFamily(f"railwright_{name}", meaning)
            for name, (meaning, _) in _GAUGES.items()
        }
        for shard, read in self._sources:
            for reading in read():
                family, names = families[reading.gauge], _GAUGES[reading.gauge][1]
                labels = shard | dict(zip(names, reading.labels, strict=True))
                family.add_sample(family.name, labels, reading.value)
        yield from families.values()
