"""Reads a switch's BGP settings, under either bgpcfgd or frrcfgd."""

from copy import copy
from itertools import chain
from typing import Literal, NamedTuple

from railwright.configdb.config import Config, Entry, whole

# bgpcfgd's maximum-paths is fixed in the SONiC image, not in CONFIG_DB.
_BGPCFGD_PATHS = 514
_POLICIES = {
    way: {f"{kind}_{way}" for kind in ("route_map", "filter_list", "prefix_list")}
    for way in ("in", "out")
}


def family_of(config: Config, peer: str, family: str, vrf: str = "default") -> Entry:
    """Returns a session's frrcfgd address family, with what it inherits from its peer group."""
    group = config.get("BGP_NEIGHBOR", {}).get(f"{vrf}|{peer}", {}).get("peer_group_name")
    inherited = config.get("BGP_PEER_GROUP_AF", {}).get(f"{vrf}|{group}|{family}", {})
    return inherited | config.get("BGP_NEIGHBOR_AF", {}).get(f"{vrf}|{peer}|{family}", {})


class Policy(NamedTuple):
    """How a switch selects and advertises routes. The defaults stand for an unknown policy."""

    most_paths: int | None = None
    mixes_neighbours: bool = True
    """Whether ECMP may use neighbours in different ASes (multipath-relax)."""
    accepts_own_as: bool = False
    transit: Literal["Full", "LastResort", "None"] = "Full"


class Session(NamedTuple):
    """One end of a session. Its reasons have `{address}` for the peer, so that many are equal."""

    why_down: str = ""
    expected_as: int | None = None
    why_inactive: str = ""
    why_no_policy: str = ""

    def why_no_routes(self, own_as: int | None, peer_as: int | None) -> str:
        """Returns why the session passes no routes, or ""."""
        if peer_as and self.expected_as and self.expected_as != peer_as:
            return f"expects AS {self.expected_as} at {{address}}, which is in AS {peer_as}"
        return self.why_down or self.why_inactive or self.why_no_policy * (own_as != peer_as)


def _lenient(config: Config) -> set[str]:
    """Returns the VRFs in which some session accepts routes with the switch's own AS."""
    rows = chain(*(config.get(t, {}).items() for t in ("BGP_NEIGHBOR_AF", "BGP_PEER_GROUP_AF")))
    return {key.partition("|")[0] for key, entry in rows if entry.get("allow_as_in") == "true"}


def _originating(config: Config) -> set[str]:
    """Returns the VRFs with a `network` statement for anything but a static route."""
    routes = config.get("STATIC_ROUTE", {})
    keys = (key.split("|") for key in config.get("BGP_GLOBALS_AF_NETWORK", ()))
    return {key[0] for key in keys if f"{key[0]}|{key[-1]}" not in routes}


class Speaker:
    """BGP in one VRF of a switch."""

    def __init__(self, config: Config, family: str) -> None:
        self._config, self._vrf = config, "default"
        self._accepting_own_as, self._with_networks = _lenient(config), _originating(config)
        self._metadata = config.get("DEVICE_METADATA", {}).get("localhost", {})
        self._router = config.get("BGP_GLOBALS", {}).get("default", {})
        self._sessions = config.get("BGP_NEIGHBOR", {})
        self._families = config.get("BGP_NEIGHBOR_AF", {})
        self._family = family
        runs_frrcfgd = self._metadata.get("frr_mgmt_framework_config") == "true"
        self._keeps_files = "split" in self._metadata.get("docker_routing_config_mode", "")
        # A Managed underlay's tables are in place before the reload that switches daemons.
        self._has_tables = runs_frrcfgd or bool(self._router and self._families)
        asn = self._router.get("local_asn") if self._has_tables else self._metadata.get("bgp_asn")
        self.asn = None if self._keeps_files else whole(asn)

    def in_vrf(self, vrf: str) -> "Speaker":
        other = copy(self)
        other._vrf, other._router = vrf, self._config.get("BGP_GLOBALS", {}).get(vrf, {})
        other.asn = None if self._keeps_files else whole(other._router.get("local_asn"))
        return other

    @property
    def policy(self) -> Policy:
        if self.asn is None:
            return Policy()
        if self._has_tables:
            family = self._config.get("BGP_GLOBALS_AF", {}).get(
                f"{self._vrf}|{self._family}_unicast"
            )
            return Policy(
                whole((family or {}).get("max_ebgp_paths")),
                self._router.get("load_balance_mp_relax") == "true",
                self._vrf in self._accepting_own_as,
                "LastResort" if self._router.get("graceful_shutdown") == "true" else "Full",
            )
        kind = self._metadata.get("type")
        bounces = any(entry.get("status") == "enabled" for entry in self._table("BGP_BBR"))
        shifted = any(e.get("tsa_enabled") == "true" for e in self._table("BGP_DEVICE_GLOBAL"))
        accepts_own_as = kind == "ToRRouter" or (kind == "LeafRouter" and bounces)
        return Policy(_BGPCFGD_PATHS, True, accepts_own_as, "None" if shifted else "Full")

    @property
    def advertises_hosts(self) -> bool:
        redistributed = self._config.get("ROUTE_REDISTRIBUTE", {})
        has_networks = self._vrf in self._with_networks
        return f"{self._vrf}|connected|bgp|{self._family}" in redistributed or has_networks

    def session(self, address: str, *, required: bool, family: str = "") -> Session:
        """Reads the session with a peer. Unless `required`, it may be set up elsewhere.

        An unnumbered session has its interface for an address, and needs a `family` to be named.
        """
        key = f"{self._vrf}|{address}"
        session = self._sessions.get(key)
        session = session or (self._sessions.get(address) if self._vrf == "default" else None)
        if self._keeps_files:
            return Session("takes BGP from FRR's own files, not from CONFIG_DB" if required else "")
        if required and self.asn is None:
            return Session("has no AS, so it runs no BGP")
        if session is None:
            return Session("has no BGP session with {address}" if required else "")
        if session.get("admin_status") in ("down", "false"):
            return Session("has its BGP session with {address} shut")
        expected = whole(session.get("asn"))
        if family and (why := self._why_not_unnumbered(key, session, required=required)):
            return Session(why)
        if required and key in self._sessions:
            family = family or ("ipv6_unicast" if ":" in address else "ipv4_unicast")
            own = self._families.get(f"{key}|{family}", {})
            if own.get("admin_status") not in ("up", "true"):
                return Session("", expected, f"has not activated {family} with {{address}}")
            for way, policies in _POLICIES.items():
                # Most sessions name their own, which saves reading the peer group.
                if policies.isdisjoint(own) and policies.isdisjoint(
                    family_of(self._config, address, family, self._vrf)
                ):
                    why = f"has no {way}bound policy for {{address}}, so FRR passes no route"
                    return Session("", expected, "", why)
        return Session("", expected)

    def _why_not_unnumbered(self, key: str, session: Entry, *, required: bool) -> str:
        if not self._has_tables or key not in self._sessions:
            return "runs bgpcfgd, which sets up no unnumbered session with {address}"
        group = f"{self._vrf}|{session.get('peer_group_name')}"
        fields = self._config.get("BGP_PEER_GROUP", {}).get(group, {}) | session
        if "asn" not in fields and fields.get("peer_type") != "external":
            is_wrong = required or "peer_type" not in fields
            return "names neither an AS nor peer_type external for {address}" * is_wrong
        return ""

    def _table(self, name: str) -> list[Entry]:
        return [*self._config.get(name, {}).values()]
