"""Translates ACL tables and mirror sessions into nftables chains on each port."""

from collections.abc import Callable, Iterator
from ipaddress import ip_address

from railwright.lab.packets.derive.devices import Devices, erspan_device, members
from railwright.lab.packets.derive.matches import FIELDS, matches, on_ports
from railwright.lab.packets.derive.tables import refuse_other_fields, rows
from railwright.lab.packets.errors import CannotExpress
from railwright.lab.packets.nftables import Chain, Ruleset
from railwright.lab.twin.config import Config, Entry, items, lookup, text

DROPPED = "meta mark 1"
"""Matches a frame that an ingress table has dropped, but that may still reach the CPU."""
_MIRRORS = ("MIRROR_ACTION", "MIRROR_INGRESS_ACTION", "MIRROR_EGRESS_ACTION")
_KNOWN = {*FIELDS, *_MIRRORS, "PRIORITY", "PACKET_ACTION", "REDIRECT_ACTION"}
_PACKET_ACTIONS = ("", "FORWARD", "DROP", "REDIRECT", "DO_NOT_NAT", "DISABLE_TRIM")
_DIRECTIONS = {"ingress": "RX", "egress": "TX"}


def acl_chains(config: Config, devices: Devices, *, drops_reach_cpu: bool) -> Ruleset:
    """Builds the chains. As in an ASIC, all tables apply: each may mirror, and any drop wins."""
    acls, chains = _Acls(config, devices), Ruleset()
    for stage in _DIRECTIONS:
        defers_drop = drops_reach_cpu and stage == "ingress"
        chains["netdev", f"{stage}_all"] = Chain(
            [
                *acls.port_mirrors(stage),
                *acls.search(chains, stage, "mirror", acls.mirror),
                *acls.search(chains, stage, "drop", _drop),
                f"{DROPPED} {'accept' if defers_drop else 'drop'}",
                *acls.search(chains, stage, "redirect", acls.redirect),
            ]
        )
        for port in devices.ports:
            hook = f'{stage} device "{port}" priority 0'
            chains["netdev", f"{stage}_{port}"] = Chain([f"jump {stage}_all"], hook)
    return chains


def _drop(rule: Entry) -> str:
    return "meta mark set 1" if text(rule, "PACKET_ACTION").upper() == "DROP" else ""


class _Acls:
    def __init__(self, config: Config, devices: Devices) -> None:
        self._config, self._devices = config, devices
        self._rules: dict[str, list[tuple[str, Entry]]] = {}
        ranked = sorted(
            config.get("ACL_RULE", {}).items(),
            key=lambda pair: (-int(text(pair[1], "PRIORITY") or 0), not _drop(pair[1]), pair[0]),
        )
        for key, rule in ranked:
            name = f"ACL_RULE|{key}"
            refuse_other_fields(name, rule, _KNOWN)
            if (action := text(rule, "PACKET_ACTION")).upper().split(":")[0] not in _PACKET_ACTIONS:
                raise CannotExpress(f"the action {action} of {name}")
            self._rules.setdefault(key.partition("|")[0], []).append((name, rule))

    def search(
        self, chains: Ruleset, stage: str, label: str, effect: Callable[[Entry], str]
    ) -> Iterator[str]:
        """Adds a chain for each table in which some rule has the effect, and yields the jumps."""
        for number, ((name, *_), table) in enumerate(rows(self._config, "ACL_TABLE")):
            rules = self._rules.get(name, [])
            bound = on_ports(stage, self._bound_ports(table))
            is_here = bound and (text(table, "stage").lower() or "ingress") == stage
            if is_here and any(effect(rule) for _, rule in rules):
                lines = [
                    f"{match} {_terminal(effect(rule))}"
                    for key, rule in rules
                    for match in matches(key, rule, stage, self._devices)
                ]
                chains["netdev", f"{label}_{number}"] = Chain(lines)
                yield f"{bound[0]} jump {label}_{number}"

    def _bound_ports(self, table: Entry) -> list[str]:
        """orchagent binds a table to a port channel, and never to one of its members."""
        names = items(table.get("ports", []))
        return members((n for n in names if n.strip() not in self._devices.channels), self._devices)

    def port_mirrors(self, stage: str) -> Iterator[str]:
        for name, session in self._config.get("MIRROR_SESSION", {}).items():
            direction = text(session, "direction").upper() or "BOTH"
            if direction in (_DIRECTIONS[stage], "BOTH") and (copy := self._copy_to(name)):
                sources = members(items(session.get("src_port", [])), self._devices)
                yield from (f"{ports} {copy}" for ports in on_ports(stage, sources))

    def mirror(self, rule: Entry) -> str:
        return " ".join(self._copy_to(text(rule, f)) for f in _MIRRORS if f in rule).strip()

    def redirect(self, rule: Entry) -> str:
        target = text(rule, "REDIRECT_ACTION") or text(rule, "PACKET_ACTION").partition(":")[2]
        if not target:
            return ""
        if target in self._config.get("PORT", {}):
            return f'fwd to "{target}"' if target in self._devices else "drop"
        address, _, interface = target.partition("@")
        if interface not in self._devices or "," in target:
            raise CannotExpress(f"a redirect to {target}", "name a port, or one address@interface")
        family = "ip6" if ip_address(address).version == 6 else "ip"
        return f'fwd {family} to {address} device "{interface}"'

    def _copy_to(self, name: str) -> str:
        session = lookup(self._config, "MIRROR_SESSION", name)
        is_local = text(session, "type") == "SPAN"
        device = text(session, "dst_port") if is_local else erspan_device(name)
        return f'dup to "{device}"' if device in self._devices else ""


def _terminal(statement: str) -> str:
    """Makes a statement end its chain, since only a table's first matching rule applies."""
    return statement if statement.startswith(("fwd", "drop")) else f"{statement} return"
