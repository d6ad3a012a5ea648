"""Twins under load, read in memory by the command's own reader, on the twins' own time."""

import asyncio
import json
from contextlib import contextmanager
from dataclasses import replace
from unittest.mock import patch

from railwright.cli.explain.evidence import EvidenceReader
from railwright.diagnose.diagnosis import diagnose
from railwright.executor.connections import Connections
from railwright.lab.twin import TwinSwitch
from railwright.lab.twin.load.scenario import Scenario
from railwright.lab.twin.routes import AddressIndex
from railwright.lab.twin_fabric.boot import plug_in
from railwright.lab.twin_fabric.traffic import jobs_of, traffic_on
from railwright.sonic.switch import SwitchError
from tests.diagnose.cases import built, subject_of

WATERMARK_SECONDS = 60


@contextmanager
def on_the_time_of(traffic):
    async def sleep(seconds):
        traffic.advance(seconds)

    with (
        patch("railwright.cli.explain.evidence.sleep", sleep),
        patch("railwright.sonic.counters.monotonic", lambda: traffic.seconds),
    ):
        yield


class Client:
    """It cannot write."""

    asks_frr = False

    def __init__(self, twin):
        self._twin, self._databases = twin, {}

    async def read_config(self):
        return self._twin.read_config()

    async def read_acl_status(self):
        tables = [await self.read_table("STATE_DB", f"ACL_{x}_TABLE") for x in ("TABLE", "RULE")]
        return {name: entry["status"] for table in tables for name, entry in table.items()}

    async def read_table(self, database, table):
        if table == "ROUTE_TABLE" or database == "ASIC_DB":
            return self._twin.read_table(database, table)
        if database not in self._databases:
            self._databases[database] = self._twin.read_database(database)
        return self._databases[database].get(table, {})

    async def read_entry(self, database, table, key=""):
        return (await self.read_table(database, table)).get(key, {})

    async def read_bgp_summary(self, **_):
        return {}

    async def read_keys(self, database, table, kinds):
        if table == "ROUTE_TABLE":
            return self._twin.routes.table([key for keys in kinds for key in keys])
        return await self.read_table(database, table)


class Bench:
    """Stands in for Connections too."""

    briefly = Connections.briefly

    def __init__(self, documents):
        self.inputs, configs = built(json.dumps(documents))
        ((name, self.topology),) = self.inputs.topologies.items()
        self.claims = self.inputs.claims[name]
        self.twins = {name: TwinSwitch(name, config) for name, config in configs.items()}
        AddressIndex(self.twins.values())
        plug_in([self.topology], self.twins.values())
        self.traffic = traffic_on([self.topology], self.twins.values())
        self.asked, self.silent = set(), set()

    async def to(self, target, _management):
        self.asked.add(target)
        if target in self.silent:
            raise SwitchError("it did not answer in time")
        return Client(self.twins[target])

    async def drop(self, _target):
        pass

    async def close(self):
        pass

    def jobs(self, pattern="Ring", gbps=None):
        """Each with its profile's queue pairs, as the webhook would see to."""
        return [
            replace(job, queue_pairs=self.claims[job.name].profile.spec.nic.queue_pairs)
            for job in jobs_of(self.topology, self.claims, pattern, gbps)
        ]

    def explain(self, *faults, jobs=None, seed=0, key="red/job"):
        self.traffic.scenario = Scenario(self.jobs() if jobs is None else jobs, faults, seed)
        self.traffic.advance(2 * WATERMARK_SECONDS + seed % 10)
        self.asked.clear()
        job = subject_of(self.inputs, key)
        reader = EvidenceReader(job, self, 12)
        with on_the_time_of(self.traffic):
            return diagnose(job, asyncio.run(reader.evidence()))
