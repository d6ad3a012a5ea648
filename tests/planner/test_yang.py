"""Each feature's life on each release, with the configuration after every Set held to YANG."""

from dataclasses import replace

import pytest

from railwright.configdb.config import edited, entries
from railwright.planner.dry_run import DryRun
from railwright.planner.model import Observed
from railwright.planner.planner import Planner
from railwright.planner.static.compiled import Goal
from railwright.planner.static.reversal import Undo
from tests.chassis.systems import chassis
from tests.fabrics import ADOPTED, clos, intent, load, rendered, spec_of, stock
from tests.planner.rig import Rig
from tests.shared import needs_shared
from tests.sites import encrypted
from tests.yang_audit import new_faults

pytestmark = needs_shared

SERVICES = {
    "services": [{"name": "storage", "prefixes": ["10.50.0.0/24", "fd50::/64"]}],
    "allow": [{"protocol": "ICMP"}, {"protocol": "TCP", "port": 9100}],
}
HASHING = {"hashFields": ["SRC_IP", "IPV6_FLOW_LABEL"], "hashAlgorithm": "CRC_32LO"}


def small(**settings):
    return clos(2, rails=1, per_leaf=2, spines=2, **settings)


def with_prefixes(**settings):
    documents = small(ipv6=True, **settings)
    prefixes = ["10.200.0.0/16", "fd00:0:c8::/64"]
    spec_of(documents, "red")["fabrics"] = [{"name": "f", "prefixes": prefixes}]
    return documents


def declared(make, **settings):
    """The resources, and switches that booted from them."""
    return lambda version: (d := make(version=version, **settings), rendered(d))


def changed(before, after):
    return lambda version: (after(version=version), rendered(before(version=version)))


def adopted(**settings):
    return lambda version: (small(version=version, **settings), stock(small(version=version)))


def balanced(**balancing):
    return lambda **settings: small(underlay="External", balancing=balancing, **settings)


FEATURES = {
    "managed": declared(small),
    "observed": adopted(mode="Observe", **ADOPTED),
    "audited": adopted(mode="Audit", **ADOPTED),
    "adopted and tuned": adopted(**ADOPTED | {"tuning": "Always"}),
    "taken over": adopted(underlay="External"),
    "services": changed(small, lambda **s: small(ipv6=True, isolation=SERVICES, **s)),
    "prefixes": declared(with_prefixes),
    "a new spine": changed(lambda **s: clos(2, rails=1, per_leaf=2, **s), small),
    "macsec": changed(lambda **s: encrypted("12" * 32, **s), encrypted),
    "chassis": declared(lambda **s: chassis(1, uplinks=(0,), ipv6=True, **s)),
    "balancing": changed(small, balanced(weightedEcmp=True, **HASHING)),
    "trimming": changed(small, balanced(trimming={"dscp": 48, "queue": 6})),
    "trimming from the start": declared(small, balancing={"trimming": {"dscp": 48}}),
}


def with_few_ports(config):
    """The idle ones are most of what there is to validate."""
    ports = config["PORT"].items()
    used = {n: p for i, (n, p) in enumerate(ports) if i < 4 or p["admin_status"] == "up"}
    return config if "SYSTEM_PORT" in config else config | {"PORT": used}


class Switches:
    def __init__(self, configs, release):
        self.configs = {name: with_few_ports(config) for name, config in configs.items()}
        self.release = release
        self.ledgers = {name: {} for name in configs}
        self.stages = set()

    def plan(self, documents, goal=Goal()):
        """Returns the steps of the base, as an undo takes them."""
        inputs, steps = load(documents), {name: {} for name in self.configs}
        found = {n: Observed.at_rest(c, self.ledgers[n]) for n, c in self.configs.items()}
        for stage in DryRun(inputs.topologies["f"], inputs.claims["f"], found, goal).stages:
            self.stages.add(stage.name)
            for change in stage.changes:
                assert new_faults(change.before, change.edits, self.release) == [], stage.name
                name = change.switch
                self.configs[name] = edited(change.before, change.edits)
                self.ledgers[name] = {**change.originals, **self.ledgers[name]}
                for key, (before, after) in change.steps.items() if stage.batch else ():
                    steps[name][key] = steps[name].get(key, [before])[0], after
        return steps


@pytest.mark.parametrize("release", ["202505", "202605"])
@pytest.mark.parametrize("feature", FEATURES)
def test_every_set_leaves_a_valid_configuration(feature, release):
    documents, configs = FEATURES[feature](release)
    documents = [*documents, intent("red/a", [0, 1])]
    spec_of(documents, "a")["profile"] = "bulk"
    spines = [spec_of(documents, name) for name in configs if name == "spine-0"]
    switches = Switches({n: configs.get(n) or c for n, c in rendered(documents).items()}, release)

    steps = switches.plan(documents)
    switches.plan(documents, Goal(undo=Undo("r", steps)))
    for opening in (True, False):
        switches.plan(documents, Goal(opening=opening))
    for state in ("Maintenance", "Active"):
        for spine in spines:
            spine["state"] = state
        switches.plan(documents)
    switches.plan(documents, Goal(to_unmanage={*switches.configs}))
    assert {"permits", "unbind", "release"} <= switches.stages


@pytest.mark.parametrize(
    ("table", "field", "value", "release"),
    [("SCHEDULER", "weight", "0", "202605"), ("BGP_NEIGHBOR_AF", "route_map_in", [], "202505")],
)
def test_the_audit_of_every_test_would_notice_an_invalid_set(
    yang_audit, monkeypatch, table, field, value, release
):
    rig = Rig(small(version=release))
    rig.claim("a", "red", [0])
    rig.read_all()
    key, entry = next(entries(rig.configs["leaf-0-0"], table))
    monkeypatch.setattr(yang_audit, "_judged", set())  # Or an earlier test may have had its like.
    plan = Planner._next
    monkeypatch.setattr(
        Planner, "_next", lambda *args: replace(plan(*args), edits={key: entry | {field: value}})
    )
    rig.planner.begin("leaf-0-0")
    (fault,) = yang_audit.faults()
    assert fault.startswith(f"permits on {release}: {key} {field}")
