"""The script of `demo`: two tenants' jobs start, and one's nodes are handed to the other."""

import asyncio
import shlex
import sys
from collections.abc import Sequence
from pathlib import Path
from time import monotonic
from typing import NoReturn, Protocol

from railwright.common.errors import UserError
from railwright.common.text import counted, listed
from railwright.executor.events import Event, Sent
from railwright.executor.fabric_reads import read_switches
from railwright.k8s.from_cluster import from_cluster
from railwright.k8s.kinds import Json
from railwright.lab.cluster import ensure_programs
from railwright.lab.cluster.start_gate import gate_log, is_held
from railwright.lab.sandbox import Sandbox, sandbox
from railwright.lab.twin.load.scenario import Scenario, SlowNic
from railwright.operator.controller import Settings
from railwright.topology.inputs import from_files
from railwright.topology.platforms import INTENTS
from railwright.verify.proof import Proof, verify

EXAMPLE = INTENTS / "example"
_SLOW_LEAF = "rail-1"
_SLOW_NIC = SlowNic(("rail-1", "Ethernet12"), gbps=100)
_SAMPLE_SECONDS = 10
"""As often as a switch refreshes its queues' counters."""


class Narrator(Protocol):
    def heading(self, text: str) -> None: ...
    def say(self, text: str) -> None: ...
    def command(self, line: str, output: str = "") -> None: ...
    def sets(self, sent: Sequence[Sent]) -> None: ...
    def proof(self, proof: Proof) -> None: ...


class SetLog(list[Sent]):
    def on_event(self, event: Event) -> None:
        if isinstance(event, Sent):
            self.append(event)


async def run_demo(narrator: Narrator, *, keep: bool, delays: bool) -> None:
    await asyncio.to_thread(ensure_programs, narrator.say)
    began, sent = monotonic(), SetLog()
    inputs = from_files([EXAMPLE / "fabric"])
    narrator.heading("Starting a Kubernetes control plane, simulated switches and the operator")
    async with sandbox(inputs, Settings(on_event=sent.on_event), delays=delays) as box:
        speed = "with the GCU's delays modelled" if delays else "without SONiC's delays"
        narrator.say(f"The switches are simulated, {speed}.")
        narrator.say("The nodes and JobSet's controller are simulated.")
        for fabric in (item for item in box.twins.manifests if item["kind"] == "Fabric"):
            fabric["spec"]["telemetry"] = {"intervalSeconds": _SAMPLE_SECONDS}
        await _Script(box, narrator, sent).run()
        twins = box.twins.server.switches.values()
        flaps, moves = sum(len(t.flaps) for t in twins), sum(t.moves for t in twins)
        narrator.heading(f"Done in {monotonic() - began:.0f} s")
        counts = f"{counted(moves, 'move')} and {counted(flaps, 'port flap')}"
        narrator.say(f"The switches counted {counts}.")
        if keep:
            await _keep_running(box, narrator)


class _Script:
    def __init__(self, box: Sandbox, narrator: Narrator, sent: list[Sent]) -> None:
        self._box, self._narrator, self._sent = box, narrator, sent

    async def run(self) -> None:
        box, narrator = self._box, self._narrator
        narrator.heading("Applying the fabric")
        await box.kubectl("apply", "-f", str(EXAMPLE / "jobs" / "namespaces.yaml"))
        narrator.command("kubectl apply -f fabric.yaml", await box.apply(box.twins.manifests))
        await box.until("Fabric", lambda found: any(map(is_ready, found)), "the fabric is Ready")
        await self._show("get", "rwswitch")
        self._sent.clear()

        narrator.heading("Tenant vision submits a Job")
        began = monotonic()
        await self._submit("pretrain")
        await self._served("pretrain", began, "from kubectl")

        narrator.heading(f"Tenant speech submits a JobSet, and {_SLOW_LEAF} is slow to answer")
        began = monotonic()
        await self._wait_at_the_gate("finetune", "speech")
        await self._served("finetune", began, "from kubectl, that wait included")
        await self._prove()

        narrator.heading(
            "Tenant speech queues another Job; vision's ends, and hands over its nodes"
        )
        await self._submit("distill")
        began = monotonic()
        await box.nodes.finish("vision", "pretrain")
        await self._served("distill", began, "from the end of pretrain")
        await self._prove()

    async def _submit(self, job: str) -> None:
        output = await self._box.kubectl("create", "-f", str(EXAMPLE / "jobs" / f"{job}.yaml"))
        self._narrator.command(f"kubectl create -f {job}.yaml", output)

    async def _wait_at_the_gate(self, job: str, namespace: str) -> None:
        def bound(pods: list[Json]) -> list[Json]:
            ours = (pod for pod in pods if pod["metadata"]["namespace"] == namespace)
            return [pod for pod in ours if "nodeName" in pod["spec"]]

        box, narrator = self._box, self._narrator
        slow_set = box.twins.server.faults[_SLOW_LEAF].hold_next()
        await self._submit(job)
        pod, *_ = bound(await box.until("Pod", lambda pods: bool(bound(pods)), "a pod is bound"))
        settings = (f"{v['name']}={v['value']}" for v in pod["spec"]["containers"][0]["env"])
        narrator.say(f"The webhook gave each pod {' '.join(settings)}, and a first init container.")
        narrator.say(f"With no kubelet here, that of {pod['metadata']['name']} runs as a process:")
        async for line in gate_log(box.client, pod):
            narrator.say(f"  {line}")
            if _SLOW_LEAF in line:
                slow_set.release()

    async def _show(self, *args: str) -> None:
        self._narrator.command(" ".join(["kubectl", *args]), await self._box.kubectl(*args))

    async def _served(self, job: str, began: float, since: str) -> None:
        def of_job(intents: list[Json]) -> list[Json]:
            return [intent for intent in intents if intent["spec"]["workload"]["name"] == job]

        box = self._box
        await box.until("FabricIntent", lambda i: any(map(is_ready, of_job(i))), f"{job} is Ready")
        await box.until("Pod", lambda pods: not any(map(is_held, pods)), "its pods are released")
        seconds = monotonic() - began
        (intent,) = of_job(await box.until("FabricIntent", is_at_rest, "the fabric is tuned"))
        nodes = listed(member["node"] for member in intent["spec"]["members"])
        self._narrator.say(f"The scheduler placed it on {nodes}.")
        self._narrator.sets(self._sent)
        self._sent.clear()
        self._narrator.say(f"Isolated, read back and released {seconds:.2f} s {since}.")

    async def _prove(self) -> None:
        self._narrator.heading("Proving isolation from the configuration read back over gNMI")
        await self._show("get", "rwintent", "-A")
        inputs = await from_cluster(self._box.cluster.kubeconfig)
        for name, topology in inputs.topologies.items():
            found = await read_switches(topology, inputs)
            configs = {switch: seen.config for switch, seen in found.items()}
            status = {switch: seen.active for switch, seen in found.items()}
            proof = verify(topology, inputs.claims[name], configs, status)
            self._narrator.proof(proof)
            if proof.findings:
                raise UserError("The proof failed, which is a bug in Railwright")


def _reason(resource: Json, condition: str) -> str | None:
    conditions = resource.get("status", {}).get("conditions", ())
    metadata = resource["metadata"]
    current = (c for c in conditions if c["observedGeneration"] == metadata["generation"])
    return next((c["reason"] for c in current if c["type"] == condition), None)


def is_ready(resource: Json) -> bool:
    return _reason(resource, "Ready") in ("Isolated", "Converged", "Auditing")


def is_at_rest(intents: list[Json]) -> bool:
    return all(is_ready(i) and _reason(i, "Tuned") != "Progressing" for i in intents)


async def _keep_running(box: Sandbox, narrator: Narrator) -> NoReturn:
    token = await box.reader_token()
    narrator.heading(f"The dashboard is at {box.dashboard_url}")
    slow = " ".join(_SLOW_NIC.port)
    narrator.say(f"The jobs now send simulated traffic, and the NIC on {slow} is slow.")
    narrator.say("Colour by congestion to see it, within half a minute. Sign in with this token:")
    narrator.say(token)
    _explain_how_to_go_on(box, narrator)
    box.twins.traffic.scenario = Scenario(faults=[_SLOW_NIC])
    await box.run_load("AllToAll")


def _explain_how_to_go_on(box: Sandbox, narrator: Narrator) -> None:
    narrator.heading("Everything is still running. In another terminal:")
    programs = f"{box.cluster.kubectl_path.parent}:{Path(sys.argv[0]).absolute().parent}"
    for line in (
        f"export KUBECONFIG={shlex.quote(str(box.cluster.kubeconfig))}",
        f"export PATH={shlex.quote(programs)}:$PATH",
        "kubectl get railwright -A",
        "railwright status",
        "railwright verify --from-cluster",
        "kubectl -n speech delete job distill",
        "kubectl get events -A --field-selector source=railwright",
    ):
        narrator.command(line)
    narrator.say("Ctrl-C here stops it all.")
