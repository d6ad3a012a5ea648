"""What could not be seen. While there is any, nothing is called healthy."""

from collections import defaultdict
from collections.abc import Iterator

from railwright.common.text import listed
from railwright.diagnose.rules_of_thumb import IDLE
from railwright.diagnose.scene import Scene
from railwright.topology.addresses import host_part
from railwright.topology.cabling import PortId

_GROUPS = {
    "PORT": ("traffic, pauses and errors", "counterpoll port enable"),
    "QUEUE": ("classes and queues' drops", "counterpoll queue enable"),
    "PG_DROP": ("drops for want of headroom", "counterpoll pg-drop enable"),
    "PFCWD": ("the watchdog's storms", "pfcwd counter_poll enable"),
    "ACL": ("isolation's drops", "counterpoll acl enable"),
}


def gaps_in(scene: Scene) -> list[str]:
    if not scene.evidence.is_live:
        return ["Saved configurations have no counters, and no state of links or rules."]
    return [*_unread(scene), *_uncounted(scene), *_untold(scene), *_unmoved(scene)]


def _unread(scene: Scene) -> Iterator[str]:
    for switch, why in scene.evidence.failures.items():
        what = f"The counters of {switch} were" if switch in scene.readings else f"{switch} was"
        yield f"{what} not read: {why}."


def _uncounted(scene: Scene) -> Iterator[str]:
    job, disabled = scene.job, defaultdict(list)
    for switch in filter(scene.activities.__contains__, job.switches):
        config = scene.configs[switch]
        unused = {"ACL": "ACL_RULE" not in config or switch not in job.leaves}
        unused["PFCWD"] = "PFC_WD" not in config
        for group in (group for group in _GROUPS if not unused.get(group)):
            polling = config.get("FLEX_COUNTER_TABLE", {}).get(group, {})
            is_blank = group in scene.readings[switch].blank
            if is_blank or polling.get("FLEX_COUNTER_STATUS") != "enable":
                disabled[group].append(switch)
    for group, switches in disabled.items():
        what, command = _GROUPS[group]
        where = listed(switches)
        yield f"{group} counters are off on {where}, which hides {what}; try `{command}`."
    polled = scene.activities.keys() - disabled["PORT"]
    if absent := [
        port for port in job.path if port.switch in polled and not scene.is_counted(port)
    ]:
        yield f"There are no counters for {listed(absent)}, or they were reset meanwhile."
    stale = [
        port
        for port in job.path
        if port.switch not in disabled["QUEUE"]
        and scene.load(port) >= IDLE
        and not any(queue.sent_bytes for queue in scene.did(port).queues.values())
    ]
    if stale:
        where = listed(dict.fromkeys(port.switch for port in stale))
        yield f"Queues' counters did not move on {where}, though ports' did; raise --seconds."


def _untold(scene: Scene) -> Iterator[str]:
    job = scene.job
    read = {name: scene.readings[name] for name in job.switches if name in scene.readings}
    if silent := [name for name, reading in read.items() if not reading.health]:
        yield f"Links and BGP are unseen on {listed(silent)}; allow reads of APPL_DB and STATE_DB."
    unknown = [
        port
        for uplinks in job.uplinks.values()
        for port in uplinks
        if port.switch in read.keys() - silent
        and not (_tells(scene, port) or _tells(scene, job.links[port]))
        and scene.load(port) < IDLE
    ]
    if unknown:
        yield f"Neither traffic nor the switches show a BGP session on {listed(unknown)}."
    if not job.traffic:
        yield "The Fabric has no class for the job, so its pauses, drops and marks were not judged."


def _tells(scene: Scene, port: PortId) -> bool:
    """Whether its switch shows the state of BGP on that link."""
    reading = scene.readings.get(port.switch)
    if not (reading and reading.health):
        return False
    far = scene.topology.far_end(port)
    addresses = scene.topology.ports[far].addresses if far else ()
    peers = {port.name, *(host_part(address).lower() for address in addresses)}
    is_listed = bool(reading.health.sessions) or "BGP_NEIGHBOR" in reading.config
    return is_listed and peers.isdisjoint(reading.health.unseen)


def _unmoved(scene: Scene) -> Iterator[str]:
    counted = [*filter(scene.is_counted, scene.job.hosts)]
    if counted and all(scene.received_gbps(port) < IDLE * scene.gbps(port) for port in counted):
        yield "The job sent next to nothing, so its path was not tried; ask again while it runs."
