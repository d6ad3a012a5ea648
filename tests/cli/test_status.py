"""What `status` makes of a cluster's objects."""

from dataclasses import asdict
from datetime import UTC, datetime

from railwright.cli.status.work import advice, show
from railwright.operator.summary import summarise
from tests.fabrics import intent, resource

LEASE = {"holderIdentity": "pod-a", "leaseDurationSeconds": 3600}


def reported(item, reason, state="Ready", message="why", **status):
    item["metadata"]["generation"] = 1
    fields = {"reason": reason, "message": message, "observedGeneration": 1}
    conditions = {state: "True", "Ready": str(state == "Ready")}
    status["conditions"] = [{"type": t, "status": s, **fields} for t, s in conditions.items()]
    return item | {"status": status}


def leaf(number, *verdict, fabric="f"):
    item = resource("Switch", f"leaf-{number}", {"fabric": fabric, "role": "Leaf"})
    return reported(item, *verdict, rules=f"{number % 700}/1000")


def pod(name, why=None, **spec):
    annotations = {"railwright.dev/fabrics": "f"}
    metadata = {
        "name": name,
        "namespace": "red",
        "uid": name,
        "labels": {"railwright.dev/gated": "true"},
        "finalizers": ["railwright.dev/isolation"],
        "annotations": annotations | ({"waiting.railwright.dev/f": why} if why else {}),
    }
    return {"metadata": metadata, "spec": {"containers": [], **spec}}


def summary_of(fabric, switches=(), intents=(), pods=(), renewed=None):
    tenant = reported(resource("Tenant", "crimson", {"namespaces": ["red"]}), "Valid")
    objects = {"Fabric": [fabric], "Switch": switches, "FabricIntent": intents, "Tenant": [tenant]}
    lease = LEASE | {"renewTime": renewed or datetime.now(UTC).isoformat()}
    return summarise(fabric, objects, pods, {None: lease}, {})


def test_a_large_fabric_in_trouble_fits_on_a_screen(capsys):
    fabric = reported(
        resource("Fabric", "f", {"mode": "Enforce"}),
        *("SwitchesStalled", "Stalled"),
        rollout={"plan": "abc", "message": "qos waits for consent"},
        revocation={"plan": "def", "intents": ["red/a", "red/b", "red/c"]},
    )
    switches = [leaf(n, "Converged") for n in range(1990)]
    switches += [leaf(n, "RuleRejected", "Stalled", "\x1b[2J" * 300) for n in range(1990, 2000)]
    switches += [leaf(7, "UnknownFabric", "Stalled", fabric="g")]
    intents = [reported(intent(f"red/job-{n}", [n]), "Isolated") for n in range(500)]
    intents += [reported(intent(f"team-{n}/a", [n]), "UnknownTenant", "Stalled") for n in range(9)]
    intents[0]["spec"]["members"][0]["quarantine"] = {}
    pods = [pod(f"p{n}", f"Handover: port {n}", nodeName="n1") for n in range(300)]
    show(summary_of(fabric, switches, intents, [*pods, pod("unbound")]))
    lines = [line.strip() for line in capsys.readouterr().out.splitlines()]
    assert lines[3].startswith(
        r"Switches    10 RuleRejected (leaf-1990, leaf-1991 and 8 more): \x1b"
    )
    assert lines[:3] + lines[4:] == [
        "Fabric f: Enforce",
        "State       SwitchesStalled: why",
        "Leader      pod-a",
        "1,990 Converged",
        "Rules       699 of 1,000 on the fullest leaf, leaf-699",
        "Jobs        (no tenant): 9 UnknownTenant (team-0/a, team-1/a and 7 more): why",
        "crimson: 500 Isolated",
        "Held pods   300 Handover (red/p0, red/p1 and 298 more): port 0",
        "Quarantine  n0",
        "Rollout     qos waits for consent",
        "Revocation  it waits for approval, and would cut 3 running jobs: red/a, red/b, red/c",
        "Faults      1 UnknownFabric (Switch leaf-7): why",
        "Next        To approve the rollout: kubectl patch rwfabric f --type merge"
        """ -p '{"spec": {"rollout": {"approve": "abc"}}}'""",
        "To approve the revocation: kubectl patch rwfabric f --type merge"
        """ -p '{"spec": {"revocation": {"approve": "def"}}}'""",
        "Once no lost pod can be running there: railwright quarantine release n0",
        "kubectl describe rwswitch leaf-1990",
        "kubectl describe rwintent -n team-0 a",
        "kubectl describe rwswitch leaf-7",
        "railwright validate --from-cluster",
    ]


def test_what_a_dead_operator_last_said_is_not_taken_for_the_truth():
    fabric, edited = reported(resource("Fabric", "f", {}), "Converged"), leaf(1, "Converged")
    edited["metadata"]["generation"] = 2
    summary = summary_of(fabric, [edited], renewed="2020-01-01T00:00:00.000000Z")
    assert [(g["reason"], g["names"]) for g in asdict(summary)["switches"]] == [
        ("Unreported", ["leaf-1"])
    ]
    assert [step[:21] for step in advice(summary)] == ["No operator serves it"]


def test_a_sound_fabric_needs_nothing():
    fabric = reported(resource("Fabric", "f", {"mode": "Enforce"}), "Converged")
    assert [*advice(summary_of(fabric, [leaf(1, "Converged")]))] == []
