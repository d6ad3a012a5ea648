"""Runs the real writers and batch runner, over gRPC to simulated switches that outlast them."""

import asyncio
import functools
import itertools
import json
from contextlib import asynccontextmanager, suppress

from railwright.executor.connections import Connections
from railwright.executor.events import BatchStarted, Sending
from railwright.executor.executor import Executor
from railwright.executor.history import undo_of
from railwright.executor.shared import Timing
from railwright.lab.twin import TwinServer, TwinSwitch
from railwright.planner.planner import Planner
from railwright.planner.static.compiled import Goal
from railwright.sonic.credentials import Credentials
from railwright.sonic.gnmi import GnmiClient
from tests.fabrics import load, rendered

TIMING = Timing(
    first_poll=0.001, first_retry=0.001, longest_retry=0.01, attempts=3, control_plane=0
)
_tokens = itertools.count(1000, 1000)


@functools.cache
def _loaded(documents):
    return load(json.loads(documents))


class MemoryStateStore:
    def __init__(self):
        self.documents = {}

    def place(self, switch, document):
        return f"{switch}'s {document}"

    async def read(self, switch, document):
        return self.documents.get((switch, document))

    async def write(self, switch, document, content):
        self.documents[switch, document] = content


class Lab:
    def __init__(self, server):
        self.server, self.twins, self.faults = server, server.switches, server.faults
        self.state_store, self.events = MemoryStateStore(), []
        self.on_event = lambda _: None
        self.planner = self.rollout = None

    def prepare(self, documents, timing=TIMING, **options):
        """Starts a new process, which knows the state store and any Set that was left in flight."""
        inputs = _loaded(json.dumps(documents))
        topology = inputs.topologies["f"]
        inherited = self.rollout.unsettled if self.rollout else ()
        self.events = []
        self.planner = Planner(topology, first_token=next(_tokens), **options)
        self.planner.set_claims(inputs.claims["f"])

        async def credentials():
            return Credentials()

        def connect(management, login):
            port = self.server.ports[management.address.removesuffix(".invalid")]
            place = {"address": "127.0.0.1", "port": port, "transport": "InsecurePlaintext"}
            return GnmiClient(management.model_copy(update=place), login)

        def emit(event):
            self.events.append(event)
            self.on_event(event)

        connections = Connections(credentials, connect)
        self.rollout = Executor(
            self.planner, connections, self.state_store, emit, inherited=inherited, timing=timing
        )

    async def apply(self, documents, **options):
        self.prepare(documents, **options)
        await self.rollout.converge()

    @asynccontextmanager
    async def applying(self, documents, **options):
        """A run that is killed when the block ends."""
        self.prepare(documents, **options)
        running = asyncio.create_task(self.rollout.run())
        try:
            yield
        finally:
            running.cancel()
            with suppress(asyncio.CancelledError):
                await running

    async def undoing(self, rollout):
        return Goal(await undo_of(rollout, self.state_store, self.twins))

    @property
    def sent(self):
        return [event.change for event in self.events if isinstance(event, Sending)]

    @property
    def batches(self):
        return [[*event.batch] for event in self.events if isinstance(event, BatchStarted)]

    @property
    def configs(self):
        return {name: twin.config for name, twin in self.twins.items()}

    @property
    def reasons(self):
        planner = self.planner
        return {t: planner.switch_status(t).reason for t in planner.topology.forwarding_switches}


@asynccontextmanager
async def lab_of(documents, configs=None, **twin):
    switches = _loaded(json.dumps(documents)).topologies["f"].switches
    versions = {name: switch.spec.sonic_version for name, switch in switches.items()}
    twins = (
        TwinSwitch(name, config, versions[name], **twin)
        for name, config in (configs or rendered(documents)).items()
    )
    async with TwinServer(twins) as server:
        yield Lab(server)
