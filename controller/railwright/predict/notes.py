"""What a reader of one prediction should know that its figures do not say."""

from collections.abc import Iterator

import numpy as np

from railwright.common.text import counted
from railwright.predict.jobs import Job
from railwright.predict.scene import Run, Scene
from railwright.topology.claims import Claim


def balancing_of(scene: Scene, job: Job) -> str:
    """How its leaves balance. Where they differ, all their modes."""
    if scene.assumptions.nic_spraying:
        return "NicSpraying"
    leaves = np.unique(scene.wiring.leaves(job.cables)).tolist()
    return ", ".join(sorted({job.modes.get(leaf, "Hash") for leaf in leaves}))


def notes_on(scene: Scene, job: Job, claim: Claim, run: Run | None) -> Iterator[str]:
    wiring, topology = scene.wiring, scene.wiring.topology
    if lost := int((~scene.forwarding.is_up[2 * job.cables]).sum()):
        yield f"It runs without {counted(lost, 'port')} of its {len(job.cables):,}."
    if topology.is_scale_up and len({member.domain for member in job.members}) > 1:
        yield "Each domain runs a collective of its own. The ranks are those of the largest."
    if run is None or not len(run.traffic.demands.sources):
        return
    wanted, used = claim.profile.spec.load_balancing[0] if claim.profile else "Hash", job.modes
    if wanted != "Hash" and balancing_of(scene, job) not in (wanted, "NicSpraying"):
        which = "Some of its leaves do" if wanted in used.values() else "Its leaves do"
        yield (
            f"{which} not use {wanted}, which its profile prefers. That takes the dialect in "
            "both the Platform and the Fabric, and no older job with another mode."
        )
    if not job.hashes_queue_pairs:
        yield "The hash leaves out the source port, so a NIC's queue pairs all take one path."
    long_links = run.links[wiring.meters[run.links] > 0].tolist()
    if any(topology.is_lossy(wiring.ports[link]) for link in long_links):
        yield "It crosses a lossy link between sites. Losses there are not modelled."
