"""Each setting that changes what is rendered or planned, as an edit of the example."""

import json
from ipaddress import ip_interface

import pytest

PLATFORM = "intents/platforms/arista-7060x6-64pe-b-o128.yaml"
DIALECTS = ["Flowlet", "Packet", "QueuePair"]
OVERLAY = """
SYSLOG_SERVER:
  {{ labels.syslog | default("10.0.0.9") }}: {port: 514}
DEVICE_NEIGHBOR:
{% for port in ports if port.peer.node %}
  {{ port.name }}: {name: {{ port.peer.node }}, port: {{ port.peer.nic }}}
{% endfor %}
"""
CLASSES = [
    {"name": "rdma", "dscp": 26, "pfcPriority": 3, "lossless": True, "weight": 60},
    {
        "name": "storage",
        "dscp": 18,
        "pfcPriority": 4,
        "lossless": True,
        "weight": 30,
        "ecn": {"min": "10us", "max": "40us"},
        "pfc": {"alphaLog2": 1},
    },
    {"name": "congestion-notices", "dscp": 48, "pfcPriority": 5, "strict": True},
]
SERVICES = [
    {"name": "storage", "prefixes": ["10.50.0.0/24"]},
    {"name": "vision-data", "prefixes": ["10.51.0.0/24"], "tenants": ["vision"]},
]
ALLOW = [{"protocol": "ICMP"}, {"protocol": "TCP", "port": 22}, {"protocol": "UDP", "port": 319}]


def edit(kind, name=None, /, **spec):
    return lambda transcript: transcript.edit(kind, name, **spec)


def fabric(**spec):
    return edit("Fabric", **spec)


def release(version):
    return edit("Switch", sonicVersion=version)


def protect(*prefixes):
    def change(transcript):
        (fabric,) = transcript.find("Fabric")
        fabric["spec"]["isolation"]["protectedPrefixes"] += prefixes

    return change


def ipv6(*, keep_ipv4):
    def translated(address):
        _, network, high, low = ip_interface(address).ip.packed
        return f"fd00:{network}::{high:x}:{low:x}/127"

    def change(transcript):
        for number, switch in enumerate(transcript.find("Switch"), 1):
            switch["spec"]["loopbacks"].append(f"fd00:16::{number}/128")
            for port in switch["spec"]["ports"]:
                (address,) = port["addresses"]
                port["addresses"] = [address] * keep_ipv4 + [translated(address)]
        prefixes = ["172.20.0.0/16"] * keep_ipv4 + ["fd00:20::/64"]
        transcript.edit("Fabric", isolation={"protectedPrefixes": prefixes})

    return change


def tenant_prefixes(tenant, *prefixes):
    return edit("Tenant", tenant, fabrics=[{"name": "training", "prefixes": list(prefixes)}])


def first_port(**fields):
    return lambda t: t.find("Switch", "rail-0")[0]["spec"]["ports"][0].update(fields)


def without_jobs(transcript):
    transcript.remove("FabricIntent")


def members(job, *nodes):
    return edit("FabricIntent", job, members=[{"node": f"node-{node}"} for node in nodes])


def open_isolation(transcript):
    transcript.find("Fabric")[0]["metadata"]["labels"] = {"railwright.dev/isolation-open": "true"}


def dialects(transcript):
    transcript.load(PLATFORM)
    transcript.edit("Platform", dialects=[{"name": name} for name in DIALECTS])
    transcript.edit("Fabric", balancing={"dialects": DIALECTS})


def nvidia(transcript):
    """Moves the example to a Spectrum-4 switch, whose ports are numbered in eights."""
    transcript.edit("Switch", hwsku="ACS-SN5600")
    names = {f"Ethernet{n}": f"Ethernet{n * 2 % 512}" for n in (*range(0, 24, 4), 496, 500)}
    for switch in transcript.find("Switch"):
        for port in switch["spec"]["ports"]:
            port["name"] = names[port["name"]]
            if "port" in port["peer"]:
                port["peer"]["port"] = names[port["peer"]["port"]]


HANDOVER = [members("slurm-4127", 0, 4), members("slurm-4133", 1, 5)]
PREFIXES = [protect("10.200.0.0/14"), tenant_prefixes("vision", "10.200.0.0/16")]
DUAL_STACK = ipv6(keep_ipv4=True)

EDITS = {
    "observe": [fabric(mode="Observe")],
    "audit": [fabric(mode="Audit")],
    "audit-one-switch": [edit("Switch", "rail-0", mode="Audit")],
    "suspend": [fabric(suspend=True)],
    "isolation-open": [open_isolation],
    "qos-adopt": [fabric(qos="Adopt")],
    "underlay-external": [fabric(underlay="External")],
    "tuning-disabled": [fabric(tuning="Disabled")],
    "tuning-when-alone": [fabric(tuning="WhenAlone")],
    "classes": [fabric(classes=CLASSES)],
    "release-202505": [release("202505")],
    "release-202511": [release("202511")],
    "ipv6": [ipv6(keep_ipv4=False)],
    "dual-stack": [DUAL_STACK],
    "dual-stack-202505": [DUAL_STACK, release("202505")],
    "tenant-prefixes": PREFIXES,
    "tenant-prefixes-dual-stack": [
        DUAL_STACK,
        protect("10.200.0.0/14", "fd00:200::/48"),
        tenant_prefixes("vision", "10.200.0.0/16", "fd00:200::/64"),
    ],
    "services": [fabric(isolation={"services": SERVICES})],
    "allow": [fabric(isolation={"allow": ALLOW})],
    "same-rails": [fabric(isolation={"rails": "Same"})],
    "job-scope": [edit("Tenant", scope="Job")],
    "idle-owner": [fabric(isolation={"idleOwner": "speech"})],
    "dedicated-nodes": [
        edit("Tenant", "vision", fabrics=[{"name": "training", "nodes": ["node-2"]}])
    ],
    "over-rule-budget": [fabric(isolation={"ruleBudget": 19})],
    "host-bgp": [first_port(bgp=True)],
    "long-cable": [first_port(cableMeters=200)],
    "hashing": [fabric(balancing={"hashFields": ["SRC_IP", "DST_IP"], "hashAlgorithm": "XOR"})],
    "trimming": [fabric(balancing={"trimming": {"dscp": 48, "queue": 6}})],
    "dialect-flowlet": [dialects, edit("TrafficProfile", loadBalancing=["Flowlet", "Hash"])],
    "dialect-packet": [dialects, edit("TrafficProfile", loadBalancing=["Packet", "Hash"])],
    "overlay": [fabric(overlays=[{"name": "site", "roles": ["Leaf"], "template": OVERLAY}])],
    "maintenance-spine": [edit("Switch", "spine-a", state="Maintenance")],
    "maintenance-leaf": [edit("Switch", "rail-0", state="Maintenance")],
    "planned-spine": [edit("Switch", "spine-a", state="Planned")],
    "fenced-leaf": [edit("Switch", "rail-0", state="Fenced")],
    "no-jobs": [without_jobs],
    "handover": HANDOVER,
}

# The edits that give the starting point, and the edits that are planned from there.
TRANSITIONS = {
    "jobs-start": ([without_jobs], []),
    "audit-to-enforce": ([fabric(mode="Audit")], []),
    "isolation-closes": ([open_isolation], []),
    "maintenance-ends": (EDITS["maintenance-spine"], []),
    "tenant-prefixes-removed": (PREFIXES, [protect("10.200.0.0/14")]),
    "handover-202505": ([release("202505")], [release("202505"), *HANDOVER]),
    "handover-202511": ([release("202511")], [release("202511"), *HANDOVER]),
    "handover-dual-stack": ([DUAL_STACK], [DUAL_STACK, *HANDOVER]),
    "handover-tenant-prefixes": (PREFIXES, PREFIXES + HANDOVER),
    "classes-202505": ([release("202505")], [release("202505"), fabric(classes=CLASSES)]),
}


def load(transcript, edits=()):
    transcript.resources = []
    transcript.load("intents/example/fabric", "intents/example/intents")
    for change in edits:
        change(transcript)


@pytest.mark.parametrize("name", EDITS)
def test_an_edit_of_the_example(name, transcript, golden):
    load(transcript)
    transcript.prepare("example")
    load(transcript, EDITS[name])
    status = transcript.render("rendered", against="example")
    transcript.plan("example")
    if status == 0:
        transcript.verify("rendered")
    golden(f"edits/{name}", str(transcript))


@pytest.mark.parametrize(
    "name", ["audit", "ipv6", "release-202505", "release-202511", "tenant-prefixes-dual-stack"]
)
def test_a_first_rollout(name, transcript, golden):
    load(transcript, EDITS[name])
    transcript.prepare_factory("factory")
    transcript.plan("factory")
    golden(f"first-rollout/{name}", str(transcript))


@pytest.mark.parametrize("name", TRANSITIONS)
def test_a_transition(name, transcript, golden):
    before, after = TRANSITIONS[name]
    load(transcript, before)
    transcript.prepare("before")
    load(transcript, after)
    transcript.plan("before")
    transcript.plan_text("before")
    transcript.render("after", current="before", against="before")
    transcript.verify("after")
    golden(f"transitions/{name}", str(transcript))


@pytest.mark.parametrize("model", ["traditional", "dynamic"])
def test_a_buffer_model(model, transcript, golden):
    load(transcript, [nvidia])
    transcript.prepare_factory("factory")
    transcript.edit_config(
        "factory", "*", {"DEVICE_METADATA": {"localhost": {"buffer_model": model}}}
    )
    assert transcript.render("rendered", current="factory", against="factory") == 0, transcript
    transcript.plan("factory", patches=False)
    transcript.plan("rendered")
    transcript.verify("rendered")
    golden(f"buffer-models/{model}", str(transcript))


def as_configured_by_the_site(config):
    """Keeps the QoS and the underlay under other names, on bgpcfgd and with no ACL."""
    renamed = json.loads(json.dumps(config).replace("RW_", "SITE_"))
    config.clear()
    config.update({table: renamed[table] for table in renamed if not table.startswith("ACL_")})
    del config["SCHEDULER"]["SITE_FENCE_1"]
    del config["DEVICE_METADATA"]["localhost"]["frr_mgmt_framework_config"]


ADOPT = fabric(qos="Adopt", underlay="External")
ADOPTIONS = {
    "observe": [ADOPT, fabric(mode="Observe")],
    "audit": [ADOPT, fabric(mode="Audit")],
    "enforce": [ADOPT],
    "enforce-202505": [ADOPT, release("202505")],
    "weighted-ecmp": [ADOPT, fabric(balancing={"weightedEcmp": True})],
    "qos-managed": [fabric(underlay="External")],
}


@pytest.mark.parametrize("name", ADOPTIONS)
def test_switches_that_the_site_configured(name, transcript, golden):
    load(transcript, [without_jobs])
    transcript.prepare("site")
    transcript.edit_config("site", "*", as_configured_by_the_site)
    load(transcript, ADOPTIONS[name])
    transcript.plan("site")
    assert transcript.render("rendered", current="site", against="site") == 0, transcript
    transcript.verify("rendered")
    golden(f"adoption/{name}", str(transcript))


def remove_deny_rules(config):
    rules = config["ACL_RULE"]
    config["ACL_RULE"] = {k: rules[k] for k in rules if not k.startswith("RW_ISOLATE|RW_DROP")}


def widen_a_permit(config):
    name = next(name for name in config["ACL_RULE"] if "RW_vision" in name)
    config["ACL_RULE"][name]["DST_IP"] = "172.20.0.0/16"


DRIFT = {
    "deny-rules-removed": remove_deny_rules,
    "permit-widened": widen_a_permit,
    "acl-tables-removed": {"ACL_TABLE": None, "ACL_RULE": None},
    "pfc-disabled": {"PORT_QOS_MAP": {"Ethernet0": {"pfc_enable": "4"}}},
    "mtu-lowered": {"PORT": {"Ethernet496": {"mtu": "1500"}}},
    "bgp-neighbours-removed": {"BGP_NEIGHBOR": None, "BGP_NEIGHBOR_AF": None},
    "routing-mode-changed": {
        "DEVICE_METADATA": {"localhost": {"docker_routing_config_mode": "separated"}}
    },
}


@pytest.mark.parametrize("name", DRIFT)
def test_drift_on_a_leaf(name, transcript, golden):
    load(transcript)
    transcript.prepare("drifted")
    transcript.edit_config("drifted", "rail-0", DRIFT[name])
    transcript.verify("drifted")
    transcript.plan("drifted")
    golden(f"drift/{name}", str(transcript))
