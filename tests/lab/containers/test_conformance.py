"""The suite on simulated switches: faithful ones, and ones with an injected deviation."""

import re
from dataclasses import replace
from functools import cache
from pathlib import Path

import pytest

from railwright.lab.conformance import benches
from railwright.lab.conformance.suite import ASSUMPTIONS, chosen, run_suite
from railwright.lab.twin import TwinSwitch, packets
from railwright.lab.twin.layer3.zebra import Hop
from railwright.sonic.switch import SwitchError
from railwright.topology.inputs import from_files
from tests.lab.containers.conftest import LABS, verdicts
from tests.shared import needs_shared
from tests.yang import models


@cache
def fabric():
    return from_files([LABS / "rails" / "resources.yaml"]).topologies.values()


async def test_all_hold_on_twins_of_each_release_with_nothing_installed(cli, monkeypatch):
    monkeypatch.setenv("PATH", "")
    found = await cli("lab test -o json")
    assert [switch["release"] for switch in found["switches"]] == ["202505", "202511", "202605"]
    for switch in found["switches"]:
        assert [result["verdict"] for result in switch["assumptions"]] == ["held"] * len(
            ASSUMPTIONS
        )


async def test_a_hwsku_that_the_gcu_does_not_list_skips_what_is_never_tried_there(cli):
    text = Path("rails/intents/fabric.yaml").read_text()
    text = text.replace("Arista-7060X6-64PE-B-O128", "Dell-Z9864f-O64")
    Path("dell.yaml").write_text(re.sub(r"Ethernet4\b", "Ethernet16", text))
    found = await cli("lab test -f dell.yaml --only buffer-edit --only wred-edit -o json")
    [(name, (verdict, why))] = verdicts(found).items()
    assert (name, verdict) == ("buffer-edit", "skipped")
    assert "a hwsku that GCU does not list" in why


@needs_shared
async def test_what_the_suite_writes_is_valid_by_sonics_own_models():
    """Or a real switch would refuse it, and be called false for the suite's fault."""
    async with benches.twins(fabric()) as [tested]:
        twin, written = tested.bench.hosts._switch, {}
        twin.on_move = lambda _: written.update(
            {
                (t, str(rows)): twin.config
                for t, rows in twin.config.items()
                if rows is not twin.saved.get(t)
            }
        )
        await run_suite(tested.bench)
    states = {id(config): config for config in written.values()}.values()
    assert len(states) > 20
    assert [fault for config in states for fault in models("202605").errors(config)] == []


def rewrites_sets(rewrite):
    def plant(twin, _):
        submit = twin.submit
        twin.submit = lambda ops, **options: submit(rewrite(ops, twin.config), **options)

    return plant


def reports(database, table, rewrite):
    """`rewrite` takes the table and the switch, and returns the table as it is shown."""

    def plant(twin, _):
        read = twin.read_table

        def read_table(name, asked, keys=None):
            rows = read(name, asked, keys)
            return rewrite(rows, twin) if (name, asked) == (database, table) else rows

        twin.read_table = read_table

    return plant


def inactive(table, is_unfit):
    def rewrite(statuses, twin):
        unfit = (name for name in statuses if is_unfit(twin.config[table][name]))
        return statuses | {name: {"status": "Inactive"} for name in unfit}

    return reports("STATE_DB", f"{table}_TABLE", rewrite)


def never_forgets(table):
    seen = {}
    return reports("STATE_DB", table, lambda rows, _: seen.update(rows) or dict(seen))


def flaps_on(table):
    def plant(twin, _):
        write = twin._write

        def flapping(changes):
            twin._link_changes["Ethernet0"] += 2 * any(name == table for name, _ in changes)
            write(changes)

        twin._write = flapping

    return plant


def reads_in_ports_as(ports):
    def plant(_, monkeypatch):
        matches = packets._matches

        def misread(config, rule, *packet):
            listed = {"IN_PORTS": ports(rule["IN_PORTS"])} if "IN_PORTS" in rule else {}
            return matches(config, rule | listed, *packet)

        monkeypatch.setattr(packets, "_matches", misread)

    return plant


def forgets_edits(ops, _):
    return replace(ops, replaces=[(path, value) for path, value in ops.replaces if len(path) < 3])


def merges(ops, config):
    def whole(path, value):
        return config.get(path[0], {}).get(path[1], {}) | value if len(path) == 2 else value

    return replace(ops, updates=[(path, whole(path, value)) for path, value in ops.updates])


def drops_escaped_deletes(ops, _):
    """As 202405 does. The suite's own tidying carries no token, and is let through."""
    return replace(ops, deletes=[p for p in ops.deletes if "~1" not in p[-1] or not ops.replaces])


def prunes_tables(ops, config):
    return replace(ops, deletes=[p[:1] if [*config[p[0]]] == [*p[1:]] else p for p in ops.deletes])


def replace_creates(ops, _):
    return replace(ops, replaces=[], updates=[*ops.replaces, *ops.updates])


def skips_the_invalid(ops, _):
    return replace(ops, updates=[(p, v) for p, v in ops.updates if "'weight': '0'" not in str(v)])


def is_older_than_it_says(twin, _):
    twin._gcu = TwinSwitch("old", {}, "202505")._gcu


def keeps_removed_permits(twin, _):
    send, passed = twin.send, set()

    def remembering(port, ip):
        if send(port, ip) and any("OWN" in name for name in twin.config["ACL_RULE"]):
            passed.add((port, ip))
        return (port, ip) in passed or send(port, ip)

    twin.send = remembering


def all_active(rows, _):
    return {name: {"status": "Active"} for name in rows}


def nameless(rows, _):
    return {name: row | {"lldp_rem_sys_name": "sonic"} for name, row in rows.items()}


def steady(rows, _):
    return {name: row | {"flap_count": "1"} for name, row in rows.items()}


def lacks_counter(word):
    def rewrite(rows, _):
        return {key: {f: v for f, v in row.items() if word not in f} for key, row in rows.items()}

    return reports("COUNTERS_DB", "COUNTERS", rewrite)


def takes_no_subscription(_, monkeypatch):
    monkeypatch.setattr(
        "railwright.lab.twin.gnmi.subscriptions.Subscriptions.__len__", lambda _: 100
    )


def checks_no_login(_, monkeypatch):
    monkeypatch.setattr(
        "railwright.lab.twin.gnmi.security.TlsSettings.admit", lambda *_, **__: None
    )


def learns_no_route(twin, _):
    twin.routes.advertised = dict.fromkeys(twin.routes.advertised, ())


def has_one_router(rows, _):
    field = "SAI_ROUTER_INTERFACE_ATTR_VIRTUAL_ROUTER_ID"
    default = min(row[field] for row in rows.values())
    return {
        key: row | {field: "oid:0x3"} if row[field] != default else row for key, row in rows.items()
    }


def follows_edits(rows, twin):
    return rows | {
        k: {"vrf": e["vrf_name"]} for k, e in twin.config["INTERFACE"].items() if "vrf_name" in e
    }


def routes_across_vrfs(twin, _):
    twin.asic.next_hops = lambda _, ip: [Hop("", n) for n, own in twin.asic.neighbours if own == ip]


def ignores_leaks(twin, _):
    next_hops, asic = twin.asic.next_hops, twin.asic
    asic.next_hops = lambda name, ip: [
        hop for hop in next_hops(name, ip) if hop.vrf == asic.interfaces[name].vrf
    ]


ROUTER_INTERFACES = "ASIC_STATE:SAI_OBJECT_TYPE_ROUTER_INTERFACE"
DEVIATIONS = [
    (
        "set-reads-back",
        rewrites_sets(forgets_edits),
        "RW_TEST_1 is {'type': 'DWRR', 'weight': '1'}",
    ),
    ("update-overwrites", rewrites_sets(merges), "'weight': '1'"),
    ("path-escaping", rewrites_sets(drops_escaped_deletes), "198.18.0.9/29 is present"),
    ("absent-is-empty", reports("APPL_DB", "PORT_TAB", lambda *_: {"LE": {"a": "b"}}), "gave LE"),
    ("last-key", rewrites_sets(prunes_tables), "it accepted a Set that removed"),
    ("stale-token", rewrites_sets(replace_creates), "it accepted a Set that replaced"),
    ("invalid-refuses-all", rewrites_sets(skips_the_invalid), "it accepted a Set that gave"),
    ("restricted-tables", is_older_than_it_says, "a Set of WRED_PROFILE|RW_TEST_1 failed"),
    ("login-required", checks_no_login, "it admitted a Set"),
    ("bgp-sessions", learns_no_route, "it shows no session with"),
    ("in-ports-table", inactive("ACL_TABLE", lambda _: True), "RW_TEST_TABLE is Inactive"),
    ("rule-status", never_forgets("ACL_RULE_TABLE"), "was removed but is still Active"),
    ("inactive-rule", reports("STATE_DB", "ACL_RULE_TABLE", all_active), "matches DSCP"),
    ("rule-counter", reports("COUNTERS_DB", "COUNTERS", lambda *_: {}), "no count of packets"),
    ("ipv6-table", inactive("ACL_RULE", lambda rule: "DST_IPV6" in rule), "PERMIT is Inactive"),
    ("allow-matches", inactive("ACL_RULE", lambda rule: "TCP_FLAGS" in rule), "REPLY is Inactive"),
    ("default-deny-rules", inactive("ACL_RULE", lambda rule: "ICMPV6_TYPE" in rule), "is Inactive"),
    ("port-counters", lacks_counter("PFC_7_TX"), "lacks 1 of the 22 figures for Ethernet0's"),
    ("queue-counters", lacks_counter("ECN_MARKED"), "packets, drops and ECN marks"),
    ("watermarks", reports("COUNTERS_DB", "PERIODIC_WATERMARKS", lambda *_: {}), "lacks 3 of"),
    ("watchdog-status", lacks_counter("PFC_WD_STATUS"), "Ethernet0's watchdog's status"),
    ("counter-stream", takes_no_subscription, "first answer did not come"),
    ("in-ports-drop", reads_in_ports_as(lambda _: "Ethernet0,Ethernet4"), "is only Ethernet4"),
    ("in-ports-drop", reads_in_ports_as(lambda ports: ports.split(",")[-1]), "although an Active"),
    ("in-ports-drop", keeps_removed_permits, "still pass after their permit has left"),
    ("neighbour-status", reports("APPL_DB", "NEIGH_TABLE", lambda *_: {}), "NEIGH_TABLE lacks"),
    ("address-status", never_forgets("INTERFACE_TABLE"), "still has Ethernet0|198.18.0.1/29"),
    (
        "lldp-names",
        reports("APPL_DB", "LLDP_ENTRY_TABLE", nameless),
        "neighbour sonic fortyGigE0/0",
    ),
    ("rules-flap-nothing", flaps_on("ACL_RULE"), "the flap count of Ethernet0 went from"),
    ("wred-edit", flaps_on("WRED_PROFILE"), "the flap count of Ethernet0 went from"),
    ("buffer-edit", flaps_on("BUFFER_PROFILE"), "the flap count of Ethernet0 went from"),
    ("rebinding-flaps", reports("APPL_DB", "PORT_TABLE", steady), "stayed at 1"),
    ("vrf-move", reports("ASIC_DB", ROUTER_INTERFACES, has_one_router), "are one virtual router"),
    ("vrf-move", never_forgets("INTERFACE_TABLE"), "is still in STATE_DB or the ASIC"),
    ("vrf-edit-ignored", reports("STATE_DB", "INTERFACE_TABLE", follows_edits), "was edited"),
    ("vrf-move-flaps-nothing", flaps_on("INTERFACE"), "the flap count of Ethernet0 went from"),
    ("vrf-separates", routes_across_vrfs, "pass from one VRF to another"),
    ("vrf-leak", ignores_leaks, "by leaked routes"),
]


async def results_with(plant, monkeypatch, wanted):
    async with benches.twins(fabric()) as [tested]:
        twin = tested.bench.hosts._switch
        found = twin.config
        plant(twin, monkeypatch)
        results = await run_suite(tested.bench, wanted)
    assert twin.config == twin.saved == found
    assert {each.vrf for each in twin.asic.interfaces.values()} == {*twin.asic.routers} == {""}
    return {result.assumption.name: result for result in results}


@pytest.mark.parametrize(("name", "plant", "seen"), DEVIATIONS, ids=[row[0] for row in DEVIATIONS])
async def test_a_deviation_makes_its_own_assumption_false_and_none_of_its_kin(
    name, plant, seen, monkeypatch
):
    [module] = [a.test.__module__ for a in ASSUMPTIONS if a.name == name]
    its_kin = [a for a in ASSUMPTIONS if a.test.__module__ == module]
    results = await results_with(plant, monkeypatch, its_kin)
    assert [name for name, result in results.items() if result.verdict == "false"] == [name]
    assert seen in results[name].detail
    skips = {result.detail for result in results.values() if result.verdict == "skipped"}
    assert skips <= {f"it needs {name}, which is false", "it was not asked for"}


@pytest.mark.parametrize(("failures", "verdict"), [(1, "false"), (2, "skipped")])
async def test_a_set_that_never_reached_the_gcu_is_no_refusal(failures, verdict, monkeypatch):
    async with benches.twins(fabric()) as [tested]:
        bench, faults = tested.bench, [SwitchError("is still busy")] * failures
        rewrites_sets(replace_creates)(bench.hosts._switch, monkeypatch)
        write = bench.client.write

        async def busy(ops):
            if faults and ops[-1].op == "replace":
                raise faults.pop()
            await write(ops)

        monkeypatch.setattr(bench.client, "write", busy)
        results = await run_suite(bench, chosen(["stale-token"], []))
    assert [r.verdict for r in results if r.assumption.name == "stale-token"] == [verdict]


async def test_half_of_a_claim_is_not_called_held():
    async with benches.twins(fabric()) as [tested]:
        bench, twin = tested.bench, tested.bench.hosts._switch
        twin.saved = {table: rows for table, rows in twin.saved.items() if "BUFFER" not in table}
        twin.restart()
        bench.found = bench.config = await bench.client.read_config()
        results = await run_suite(bench, chosen(["restricted-tables"], []))
    [result] = (r for r in results if r.assumption.name == "restricted-tables")
    assert result.verdict == "skipped"
    assert "no buffer profile" in result.detail


def test_every_assumption_has_a_deviation():
    assert {name for name, _, _ in DEVIATIONS} == {a.name for a in ASSUMPTIONS}


@pytest.mark.parametrize(
    ("dies", "why"),
    [("at once", "even with no rule"), ("with the drop", "a drop would prove nothing")],
)
async def test_a_dead_link_is_never_read_as_a_drop(dies, why, monkeypatch):
    def plant(twin, _):
        def cut(_):
            if dies == "at once" or "RW_TEST_TABLE|DROP" in twin.config["ACL_RULE"]:
                twin.dead_links.add("Ethernet4")

        twin.on_move = cut

    wanted = [a for a in ASSUMPTIONS if a.name == "in-ports-drop"]
    result = (await results_with(plant, monkeypatch, wanted))["in-ports-drop"]
    assert result.verdict == "skipped"
    assert why in result.detail
