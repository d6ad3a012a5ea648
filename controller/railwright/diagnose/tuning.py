"""Notes the leaves that do not use the job's thresholds. That is policy, not a failure."""

from collections import defaultdict
from collections.abc import Iterator

from railwright.api.profile import Ecn, Pfc
from railwright.common.text import listed
from railwright.diagnose.evidence import PathView
from railwright.diagnose.findings import Note
from railwright.diagnose.hops import Marking, settings_of
from railwright.topology.cabling import PortId

_WHY_NOT = {
    "Disabled": "the Fabric's tuning is Disabled",
    "WhenAlone": "the Fabric tunes a leaf only for a job that has it alone",
    "Always": "`railwright plan`, or the intent's Tuned condition, says why",
}


def check_tuning(view: PathView) -> Iterator[Note]:
    job, tuning = view.job, view.topology.fabric.spec.tuning
    if not (profile := job.claim.profile):
        return
    outranked, untuned = defaultdict(list), []
    for leaf, (port, *_) in job.leaves.items():
        if leaf not in view.configs or not view.is_lossless(port):
            continue
        if _has(view, port, profile.spec.ecn, profile.spec.pfc):
            continue
        if tuning == "Always" and (winner := _winner(view, port)):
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


def _has(view: PathView, port: PortId, ecn: Ecn | None, pfc: Pfc | None) -> bool:
    """Whether a port has these thresholds. Adopt tunes only ECN, by a profile's slowest port."""
    assert view.job.traffic
    found = settings_of(view.qos(port), view.job.traffic)
    is_managed = view.topology.fabric.spec.qos == "Managed"
    ports = [port] if is_managed else view.job.ports_of(port.switch)
    has_ecn = not ecn or any(found.ecn == Marking.of(ecn, view.gbps(p)) for p in ports)
    return has_ecn and (not (pfc and is_managed) or found.alpha_log2 == pfc.alpha_log2)


def _winner(view: PathView, port: PortId) -> str | None:
    """Returns the other job that has precedence on this leaf, if its thresholds are applied."""
    job = view.job
    keys = {key for other in job.ports_of(port.switch) for key in job.neighbours.get(other, ())}
    claims = {job.key: job.claim} | {key: job.others[key] for key in keys}
    ranked = [
        (-claim.profile.spec.precedence, claim.since, key, claim.profile.spec)
        for key, claim in claims.items()
        if claim.profile and job.class_of(claim) == job.traffic
    ]
    *_, key, spec = min(ranked, key=lambda rank: rank[:3])
    return key if key != job.key and _has(view, port, spec.ecn, spec.pfc) else None
