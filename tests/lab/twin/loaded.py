"""Two jobs on a small simulated Clos, and shorthand for reading what they count."""

from functools import cache

from railwright.lab.twin import CounterReader, TwinSwitch
from railwright.lab.twin.load.scenario import Scenario
from railwright.lab.twin_fabric.traffic import jobs_of, traffic_on
from tests.fabrics import clos, intent, load, rendered

RED, BLUE = "red/a", "blue/b"
# Each leaf has a node of each job, and then an uplink to each spine.
HOST, NEIGHBOUR, UPLINK, OTHER_UPLINK = (("leaf-1-0", f"Ethernet{4 * n}") for n in range(4))
SENDER, DOWNLINK = ("leaf-0-0", "Ethernet0"), ("spine-0", "Ethernet4")
GBPS = 1e9 / 8


@cache
def fabric():
    documents = [*clos(6, 1, 2, 2), intent(RED, [0, 2, 4]), intent(BLUE, [1, 3, 5])]
    return load(documents), rendered(documents)


def loaded(*faults, gbps=160, jobs=None, without=(), version="202605", seed=0):
    """At 160 Gb/s no outcome of the hash fills an uplink."""
    inputs, configs = fabric()
    topology = inputs.topologies["f"]
    switches = [TwinSwitch(name, {}, version) for name in configs]
    for switch in switches:
        switch.saved = {t: rows for t, rows in configs[switch.name].items() if t not in without}
        switch.restart()
    traffic = traffic_on([topology], switches)
    jobs = jobs_of(topology, inputs.claims["f"], gbps=gbps) if jobs is None else jobs
    traffic.scenario = Scenario(jobs, faults, seed)
    return traffic


def after(seconds, *faults, **options):
    traffic = loaded(*faults, **options)
    traffic.advance(seconds)
    return traffic


def _hash(traffic, end, kind, index, table="COUNTERS"):
    database = traffic.switches[end[0]].read_database("COUNTERS_DB")
    return database[table][database[f"COUNTERS_{kind}_NAME_MAP"][""][end[1] + index]]


def port(traffic, end, stat):
    return int(_hash(traffic, end, "PORT", "")[f"SAI_PORT_STAT_{stat}"])


def queue(traffic, end, stat, index=3):
    return int(_hash(traffic, end, "QUEUE", f":{index}")[f"SAI_QUEUE_STAT_{stat}"])


def group_drops(traffic, end):
    return int(_hash(traffic, end, "PG", ":3")["SAI_INGRESS_PRIORITY_GROUP_STAT_DROPPED_PACKETS"])


def watermark(traffic, end, kind="QUEUE", index=3):
    return max(map(int, _hash(traffic, end, kind, f":{index}", "PERIODIC_WATERMARKS").values()))


def storms(traffic):
    """The status, detections and restorations of each queue that has had one."""
    return {
        (name, port): (watch.is_stormed, watch.detected, watch.restored)
        for name, switch in traffic.switches.items()
        for (port, _), watch in switch.meters.watchdog.queues.items()
        if watch.detected
    }


def everywhere(traffic, read, *stat):
    return {end: n for end in traffic.cabling.meters if (n := read(traffic, end, *stat))}


def reader(traffic, name=HOST[0]):
    return CounterReader(traffic.switches[name])
