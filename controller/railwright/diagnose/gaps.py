"""Lists what could not be observed. A job with any such gap is never reported as healthy."""

from collections import defaultdict
from collections.abc import Iterator

from railwright.common.text import listed
from railwright.diagnose.evidence import PathView
from railwright.diagnose.rules_of_thumb import IDLE
from railwright.diagnose.vrfs import carriers, vrf_of_job
from railwright.topology.addresses import host_part
from railwright.topology.cabling import PortId

_GROUPS = {
    "PORT": ("traffic, pauses and errors", "counterpoll port enable"),
    "QUEUE": ("classes and queues' drops", "counterpoll queue enable"),
    "PG_DROP": ("headroom drops", "counterpoll pg-drop enable"),
    "PFCWD": ("the watchdog's storms", "pfcwd counter_poll enable"),
    "ACL": ("isolation's drops", "counterpoll acl enable"),
}


def gaps_in(view: PathView) -> list[str]:
    if not view.evidence.is_live:
        return ["Saved configurations have no counters, and no state of links or rules."]
    return [*_unread(view), *_uncounted(view), *_missing_state(view), *_idle_job(view)]


def _unread(view: PathView) -> Iterator[str]:
    for switch, why in view.evidence.failures.items():
        what = f"The counters of {switch} were" if switch in view.readings else f"{switch} was"
        yield f"{what} not read: {why}."


def _uncounted(view: PathView) -> Iterator[str]:
    job, disabled = view.job, defaultdict(list)
    for switch in filter(view.activities.__contains__, job.switches):
        config = view.configs[switch]
        unused = {"ACL": "ACL_RULE" not in config or switch not in job.leaves}
        unused["PFCWD"] = "PFC_WD" not in config
        for group in (group for group in _GROUPS if not unused.get(group)):
            polling = config.get("FLEX_COUNTER_TABLE", {}).get(group, {})
            is_blank = group in view.readings[switch].blank
            if is_blank or polling.get("FLEX_COUNTER_STATUS") != "enable":
                disabled[group].append(switch)
    for group, switches in disabled.items():
        what, command = _GROUPS[group]
        where = listed(switches)
        yield f"{group} counters are off on {where}, which hides {what}; try `{command}`."
    polled = view.activities.keys() - disabled["PORT"]
    if absent := [p for p in job.path if p.switch in polled and not view.is_counted(p)]:
        yield f"There are no counters for {listed(absent)}, or they were reset meanwhile."
    busy = (p for p in job.path if p.switch not in disabled["QUEUE"] and view.load(p) >= IDLE)
    stale = [p for p in busy if not any(q.sent_bytes for q in view.counters(p).queues.values())]
    if stale:
        where = listed(dict.fromkeys(port.switch for port in stale))
        yield f"Queues' counters did not move on {where}, though ports' did; raise --seconds."


def _missing_state(view: PathView) -> Iterator[str]:
    job = view.job
    read = {name: view.readings[name] for name in job.switches if name in view.readings}
    if silent := [name for name, reading in read.items() if not reading.health]:
        yield f"No link or BGP state from {listed(silent)}; allow reads of APPL_DB and STATE_DB."
    reporting = read.keys() - silent
    uplinks = (port for ports in job.uplinks.values() for port in ports if port.switch in reporting)
    vrf = vrf_of_job(view)
    in_vrf = carriers(view, vrf)  # Sessions are read only in the default VRF.
    unseen = (p for p in uplinks if p in in_vrf or not _shows_bgp(view, p, job.links[p]))
    if unknown := [port for port in unseen if max(map(view.load, job.members(port))) < IDLE]:
        yield f"Neither traffic nor the switches show a BGP session on {listed(unknown)}."
    facts = {leaf: read[leaf].interfaces for leaf in job.leaves if vrf and leaf in read}
    if hidden := [leaf for leaf, found in facts.items() if not found or found.routers is None]:
        remedy = "allow reads of STATE_DB, COUNTERS_DB and ASIC_DB"
        yield f"The ASIC of {listed(hidden)} does not show which VRF each port is in; {remedy}."
    if not job.traffic:
        yield "The Fabric has no class for the job, so pauses, drops and marks were not checked."


def _shows_bgp(view: PathView, *ends: PortId) -> bool:
    return any(_is_reported(view, port) for port in ends)


def _is_reported(view: PathView, port: PortId) -> bool:
    """Whether its switch shows the state of BGP on that link."""
    reading = view.readings.get(port.switch)
    if not (reading and reading.health):
        return False
    far = view.topology.far_end(port)
    addresses = view.topology.ports[far].addresses if far else ()
    peers = {view.topology.ports[port].routed_by, *(host_part(a).lower() for a in addresses)}
    is_listed = bool(reading.health.sessions) or "BGP_NEIGHBOR" in reading.config
    return is_listed and peers.isdisjoint(reading.health.unseen)


def _idle_job(view: PathView) -> Iterator[str]:
    counted = [*filter(view.is_counted, view.job.hosts)]
    if counted and all(view.received_gbps(port) < IDLE * view.gbps(port) for port in counted):
        yield "The job sent almost nothing, so its path was not tested; try again while it runs."
