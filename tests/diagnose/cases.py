"""Evidence written figure by figure, for what the twin's traffic does not bring about."""

import json
from dataclasses import replace
from functools import cache

from railwright.api.intent import FabricIntent
from railwright.configdb.config import Key, edited, lookup
from railwright.configdb.facts import Health
from railwright.counters.activity import Activity, PortActivity, QueueActivity
from railwright.diagnose.diagnosis import diagnose
from railwright.diagnose.evidence import DiagnosedJob, Evidence, Reading
from railwright.planner.render import render
from railwright.topology.cabling import PortId
from tests.fabrics import load

SECONDS = 10
RDMA = 3


@cache
def built(documents):
    """The inputs, and each switch's configuration with every job's permits."""
    inputs = load(json.loads(documents))
    (name,) = inputs.topologies
    return inputs, dict(render(inputs.topologies[name], inputs.claims[name]))


def subject_of(inputs, key):
    intent = next(i for i in inputs.resources.all(FabricIntent) if i.ref.key == key)
    fabric = intent.spec.fabric
    return DiagnosedJob(inputs.topologies[fabric], inputs.claims[fabric], intent)


def port(text):
    return PortId(*text.split())


def octets(gbps):
    return int(gbps * SECONDS * 1e9 / 8)


def named(diagnosis):
    return [(f.cause, str(f.port or "").strip()) for f in diagnosis.findings]


class Case:
    """All is up, and every port carries 200 Gb/s each way, until a test says otherwise."""

    def __init__(self, documents, key="red/job"):
        inputs, configs = built(json.dumps(documents))
        self.job, self.evidence = subject_of(inputs, key), Evidence()
        for name, config in configs.items():
            peers = frozenset(key.rpartition("|")[2] for key in config.get("BGP_NEIGHBOR", ()))
            health = Health(frozenset(config["PORT"]), peers)
            self.evidence.readings[name] = Reading(config, None, health, Activity(SECONDS, {}))
            for each in self.job.ports_of(name):
                self.carry(each, 200, 200)

    def carry(self, where, sent, received=200, *, paused=0, queue=None, **fields):
        """`paused` is in frames a second. `queue` is the fields of the job's own."""
        switch, name = port(where) if isinstance(where, str) else where
        self.evidence.readings[switch].activity.ports[name] = PortActivity(
            **{
                "sent_bytes": octets(sent),
                "received_bytes": octets(received),
                "pauses_received": {RDMA: paused * SECONDS},
                "queues": {RDMA: QueueActivity(octets(sent), octets(sent) // 4096, **queue or {})},
                **fields,
            }
        )
        return self

    def read(self, switch, **fields):
        self.evidence.readings[switch] = replace(self.evidence.readings[switch], **fields)
        return self

    def edit(self, switch, key, **fields):
        """With no fields, it removes the entry."""
        config, key = self.evidence.readings[switch].config, Key.parse(key)
        entry = (lookup(config, key) or {}) | fields if fields else None
        return self.read(switch, config=edited(config, {key: entry}))

    def unread(self, switch):
        del self.evidence.readings[switch]
        self.evidence.failures[switch] = "it did not answer in time"
        return self

    @property
    def diagnosis(self):
        return diagnose(self.job, self.evidence)

    @property
    def named(self):
        return named(self.diagnosis)
