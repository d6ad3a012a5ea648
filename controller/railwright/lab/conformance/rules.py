"""Railwright's assumptions about ACL tables and rules, tested by their status in STATE_DB."""

from collections.abc import Mapping, Sequence

from railwright.common.text import listed
from railwright.compiler.acl import SPACES
from railwright.configdb.config import Edits, Entry, Key
from railwright.isolation.acl.allow_rules import ON_LINK, Allow
from railwright.isolation.acl.deny_rules import Deny, possible_denies
from railwright.isolation.acl.permit_rules import Permit
from railwright.isolation.acl.tables import CURRENT, table_type
from railwright.lab.conformance.assumption import assumes
from railwright.lab.conformance.bench import SCRATCH, Bench, Skip, Untrue
from railwright.lab.conformance.sets import set_reads_back
from railwright.sonic.readings import read_hits
from railwright.topology.addresses import subnet
from railwright.topology.identity import memberships

_TABLE = f"{SCRATCH}TABLE"
_DOCUMENTATION = "2001:db8:7e57::/64"


def permit(ports: Sequence[str], prefix: str) -> Entry:
    return Permit("", frozenset(ports), subnet(prefix)).entry()


def deny(prefix: str) -> Entry:
    return Deny(subnet(prefix)).entry()


async def make_table(bench: Bench, version: int = 4) -> None:
    """Creates a table like the isolation table, and waits until it is Active."""
    groups = memberships(bench.config)
    if port := next((port for port in bench.ports if port in groups), None):
        raise Skip(f"{port} is in {groups[port]}, and host ports are routed; name another port")
    kind = f"{SCRATCH}V{version}_{CURRENT}"
    table: Entry = {"type": kind, "stage": "ingress", "ports": list(bench.ports)}
    edits: Edits = {Key("ACL_TABLE_TYPE", kind): table_type(version)}
    await bench.write(edits | {Key("ACL_TABLE", _TABLE): table})
    await _await_statuses(bench, {_TABLE: "Active"})


async def set_rules(bench: Bench, **rules: Entry | None) -> None:
    """Writes or removes rules, and waits until STATE_DB shows each as Active or gone."""
    await bench.write(_edits(rules))
    await _await_statuses(bench, {_key(name): rule and "Active" for name, rule in rules.items()})


@assumes(
    "A table of a custom type with the isolation rules' matches becomes Active.",
    dependents="all isolation",
    needs=set_reads_back,
)
async def in_ports_table(bench: Bench) -> None:
    await make_table(bench)


@assumes(
    "A permit and a deny rule become Active in STATE_DB, and leave it once they are removed.",
    dependents="releasing a pod, and passing a port to its next owner",
    needs=in_ports_table,
)
async def rule_status(bench: Bench) -> None:
    prefix = str(bench.network)
    await make_table(bench)
    await set_rules(bench, PERMIT=permit(bench.ports, prefix), DROP=deny(prefix))
    await set_rules(bench, PERMIT=None)


@assumes(
    "A rule that its table cannot hold is not reported as Active.",
    dependents="taking Active as proof that a rule is in the ASIC",
    needs=rule_status,
)
async def inactive_rule(bench: Bench) -> None:
    prefix = str(bench.network)
    await make_table(bench)
    await bench.write(_edits({"UNFIT": deny(prefix) | {"DSCP": "26"}}))
    # Once a later rule is Active, orchagent has processed this one.
    await set_rules(bench, DROP=deny(prefix))
    if (await bench.client.read_acl_status()).get(_key("UNFIT")) == "Active":
        raise Untrue("a rule that matches DSCP is Active in a table that has no such match")


@assumes(
    "A rule that was added after start-up has a counter.",
    dependents="Audit mode, and reading the rule budget from the ASIC",
    needs=rule_status,
)
async def rule_counter(bench: Bench) -> None:
    if await read_hits(bench.client, []) is None:
        raise Skip("ACL counters are off; turn them on with `counterpoll acl enable`")
    await make_table(bench)
    await set_rules(bench, DROP=deny(str(bench.network)))
    if not await bench.soon(lambda: read_hits(bench.client, [_key("DROP")])):
        raise Untrue("COUNTERS_DB has no count of packets for an Active rule")


@assumes(
    "A table and rules that match IPv6 addresses become Active.",
    dependents="all isolation, since every leaf filters IPv6",
    needs=rule_status,
)
async def ipv6_table(bench: Bench) -> None:
    await make_table(bench, 6)
    await set_rules(bench, PERMIT=permit(bench.ports, _DOCUMENTATION), DROP=deny(_DOCUMENTATION))


@assumes(
    "Either table can also match the protocol, the ports and the TCP flags.",
    dependents="isolation.allow",
    needs=ipv6_table,
)
async def allow_matches(bench: Bench) -> None:
    for version in SPACES:
        await make_table(bench, version)
        to_port, reply = (Allow(version, 6, 9100, is_reply).entry() for is_reply in (False, True))
        await set_rules(bench, TO_PORT=to_port, REPLY=reply)
        await bench.tidy()


@assumes(
    "The guards, the first hop's rules and the final deny rule become Active in either table.",
    dependents="default deny",
    needs=ipv6_table,
)
async def default_deny_rules(bench: Bench) -> None:
    for version in SPACES:
        await make_table(bench, version)
        deny_rules = (rule.entry() for rule in possible_denies(version, None) if not rule.audit)
        first_hop = (rule.entry() for rule in ON_LINK if rule.version == version)
        rules = sorted([*deny_rules, *first_hop], key=str)
        await set_rules(bench, **{f"RULE{number}": rule for number, rule in enumerate(rules)})
        await bench.tidy()


def _key(rule: str) -> str:
    return f"{_TABLE}|{rule}"


def _edits(rules: Mapping[str, Entry | None]) -> Edits:
    return {Key("ACL_RULE", _key(name)): rule for name, rule in rules.items()}


async def _await_statuses(bench: Bench, wanted: Mapping[str, object]) -> None:
    async def wrong() -> list[str]:
        seen = await bench.client.read_acl_status()
        return [
            f"{name} {'is' if status else 'was removed but is still'} {seen.get(name, 'absent')}"
            for name, status in wanted.items()
            if seen.get(name) != status
        ]

    if problems := await bench.until_none(wrong):
        raise Untrue(f"in STATE_DB, {listed(problems)}")
