"""Leaves whose thresholds are not the job's. That follows from policy, so it is only noted."""

from collections import defaultdict
from collections.abc import Iterator

from railwright.api.profile import Ecn, Pfc
from railwright.common.text import listed
from railwright.diagnose.findings import Note
from railwright.diagnose.hops import Marking, settings_of
from railwright.diagnose.scene import Scene
from railwright.topology.cabling import PortId

_WHY_NOT = {
    "Disabled": "the Fabric's tuning is Disabled",
    "WhenAlone": "the Fabric tunes a leaf only for a job that has it alone",
    "Always": "`railwright plan`, or the intent's Tuned condition, says why",
}


def check_tuning(scene: Scene) -> Iterator[Note]:
    job, tuning = scene.job, scene.topology.fabric.spec.tuning
    if not (profile := job.claim.profile):
        return
    outranked, untuned = defaultdict(list), []
    for leaf, (port, *_) in job.leaves.items():
        if leaf not in scene.configs or not scene.is_lossless(port):
            continue
        if _has(scene, port, profile.spec.ecn, profile.spec.pfc):
            continue
        if tuning == "Always" and (winner := _winner(scene, port)):
            outranked[winner].append(leaf)
        else:
            untuned.append(leaf)
    for winner, leaves in outranked.items():
        theirs = job.others[winner].profile
        assert theirs
        yield Note(
            f"The thresholds on {listed(leaves)} are those of {winner}, whose profile "
            f"{theirs.name} has precedence {theirs.spec.precedence}, against "
            f"{profile.spec.precedence} for {profile.name}."
        )
    if untuned:
        yield Note(f"{profile.name} is not in force on {listed(untuned)}: {_WHY_NOT[tuning]}.")


def _has(scene: Scene, port: PortId, ecn: Ecn | None, pfc: Pfc | None) -> bool:
    """Under Adopt only ECN is tuned, and ports that share a profile go by the slowest."""
    assert scene.job.traffic
    found = settings_of(scene.qos(port), scene.job.traffic)
    is_managed = scene.topology.fabric.spec.qos == "Managed"
    ports = [port] if is_managed else scene.job.ports_of(port.switch)
    has_ecn = not ecn or any(found.ecn == Marking.of(ecn, scene.gbps(p)) for p in ports)
    return has_ecn and (not (pfc and is_managed) or found.alpha_log2 == pfc.alpha_log2)


def _winner(scene: Scene, port: PortId) -> str | None:
    """The job on this leaf that ranks first, if that is another and the thresholds are its own."""
    job = scene.job
    keys = {key for other in job.ports_of(port.switch) for key in job.neighbours.get(other, ())}
    claims = {job.key: job.claim} | {key: job.others[key] for key in keys}
    ranked = [
        (-claim.profile.spec.precedence, claim.since, key, claim.profile.spec)
        for key, claim in claims.items()
        if claim.profile and job.class_of(claim) == job.traffic
    ]
    *_, key, spec = min(ranked, key=lambda rank: rank[:3])
    return key if key != job.key and _has(scene, port, spec.ecn, spec.pfc) else None
