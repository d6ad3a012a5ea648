"""Notes that qualify a prediction's figures."""

from collections.abc import Iterator

import numpy as np

from railwright.common.text import counted
from railwright.predict.jobs import ModelJob
from railwright.predict.scenario import Scenario, Simulation
from railwright.topology.claims import Claim


def balancing_of(scenario: Scenario, job: ModelJob) -> str:
    """Names the load-balancing modes of the job's leaves."""
    if scenario.assumptions.nic_spraying:
        return "NicSpraying"
    leaves = np.unique(scenario.wiring.leaves(job.cables)).tolist()
    return ", ".join(sorted({job.modes.get(leaf, "Hash") for leaf in leaves}))


def notes_on(
    scenario: Scenario, job: ModelJob, claim: Claim, run: Simulation | None
) -> Iterator[str]:
    wiring, topology = scenario.wiring, scenario.wiring.topology
    if lost := scenario.lost_ports(job):
        yield f"It runs without {counted(lost, 'port')} of its {len(job.cables):,}."
    if topology.is_scale_up and len({member.domain for member in job.members}) > 1:
        yield "Each domain runs a collective of its own. The ranks are those of the largest."
    if run is None or not run.traffic.is_hashed:
        return
    wanted, used = claim.profile.spec.load_balancing[0] if claim.profile else "Hash", job.modes
    if wanted != "Hash" and balancing_of(scenario, job) not in (wanted, "NicSpraying"):
        which = "Some of its leaves do" if wanted in used.values() else "Its leaves do"
        yield (
            f"{which} not use {wanted}, which its profile prefers. That needs the vendor extension "
            "in both the Platform and the Fabric, and no older job with another mode."
        )
    if not job.hashes_queue_pairs:
        yield "The hash leaves out the source port, so a NIC's queue pairs all take one path."
    long_links = run.links[wiring.meters[run.links] > 0].tolist()
    if any(topology.is_lossy(wiring.ports[link]) for link in long_links):
        yield "It crosses a lossy link between sites. Losses there are not modelled."
