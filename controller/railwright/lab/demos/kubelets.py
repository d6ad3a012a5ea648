"""The script of `lab kubelets`: two tenants' containers are held, and then released."""

import asyncio
from pathlib import Path
from time import monotonic, time

from railwright.common.errors import UserError
from railwright.k8s.kinds import Json
from railwright.lab.demos.two_tenants import EXAMPLE, Narrator
from railwright.lab.kubelet_site import TRAINER, KubeletSite, kubelet_site
from railwright.lab.twin_fabric.boot import SECRET
from railwright.operator.sources.pods import GATE
from railwright.topology.inputs import from_files

_SLOW_LEAF = "rail-1"


async def run_kubelets(narrator: Narrator, clone: Path) -> None:
    began = monotonic()
    narrator.heading("Installing Railwright on real kubelets, with simulated switches")
    async with kubelet_site(clone, from_files([EXAMPLE / "fabric"]), narrator.say) as site:
        await run_script(site, narrator)
    narrator.heading(f"Done in {monotonic() - began:.0f} s")


async def run_script(site: KubeletSite, narrator: Narrator) -> None:
    async def show(*args: str) -> None:
        narrator.command(" ".join(["kubectl", *args]), await site.kubectl(*args))

    async def show_log(pod: Json, container: str) -> None:
        await show("logs", *_naming(pod), "-c", container)

    async def show_start(pod: Json) -> None:
        # The kubelet serves a log only once the pod's status has caught up.
        await site.kubectl("wait", "pod", *_naming(pod), "--for=condition=Ready")
        await show_log(pod, GATE)
        await show_log(pod, TRAINER)

    operator, gate = (f.stat().st_size / 1e6 for f in (site.images.operator, site.images.gate))
    narrator.say(f"Unpacked, the operator's image is {operator:.0f} MB and the gate's {gate:.1f}.")
    await show("get", "nodes")
    await show("get", "pods", "-n", SECRET["namespace"])
    await show("get", "rwswitch")

    narrator.heading("Tenant vision submits a Job")
    pods = await site.submit("vision", "pretrain", ["node-0", "node-1"])
    await asyncio.gather(*(site.line_from(pod, TRAINER) for pod in pods))
    await show_start(pods[0])

    narrator.heading(f"Tenant speech submits one, and {_SLOW_LEAF} is slow to answer")
    slow_set = site.twins.server.faults[_SLOW_LEAF].hold_next()
    try:
        pods = await site.submit("speech", "finetune", ["node-2", "node-3"])
        await asyncio.gather(*(site.line_from(pod, GATE, _SLOW_LEAF) for pod in pods))
        await show("get", "pods", "-n", "speech")
        await show_log(pods[0], GATE)
    finally:
        answered = time()
        slow_set.release()

    narrator.heading(f"{_SLOW_LEAF} answers")
    lines = await asyncio.gather(*(site.line_from(pod, TRAINER) for pod in pods))
    delays = sorted(line.time - answered for line in lines)
    if delays[0] < 0:
        raise UserError("A container ran before its isolation, which is a bug in Railwright")
    await show_start(pods[0])
    await show("get", "rwintent", "-A")
    narrator.say(f"Its containers were running {delays[-1]:.1f} s after the answer.")


def _naming(pod: Json) -> tuple[str, ...]:
    return "-n", pod["metadata"]["namespace"], pod["metadata"]["name"]
