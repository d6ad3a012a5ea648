"""What `import switches` takes each port and each switch to be, in fabrics that others set up."""

import itertools

import pytest

from railwright.common.errors import UserError
from tests.fabrics import spec_of
from tests.importers.test_switches import Imported

ATTACHMENT = {"portChannel", "interface", "unnumbered"}


class Site:
    def __init__(self, **asns):
        self.configs, self._subnets = {}, itertools.count()
        for name, asn in asns.items():
            metadata = {"hostname": name, "hwsku": "Acme-1", "bgp_asn": str(asn)}
            self.configs[name] = {"DEVICE_METADATA": {"localhost": metadata}, "PORT": {}}

    def add(self, switch, table, key, **fields):
        self.configs[switch].setdefault(table, {}).setdefault(key, {}).update(fields)

    def asn(self, switch):
        return self.configs[switch]["DEVICE_METADATA"]["localhost"]["bgp_asn"]

    def typed(self, *types):
        for name, kind in zip(self.configs, itertools.cycle(types)):
            self.add(name, "DEVICE_METADATA", "localhost", **({"type": kind} if kind else {}))

    def attach(self, switch, form="routed", address="", description=""):
        """Gives the new interface's name."""
        first = len(self.configs[switch]["PORT"])
        ports = [f"Ethernet{first + n}" for n in range(1 + (form == "channel"))]
        for port in ports:
            fields = {"lanes": port[8:], "speed": "100000", "description": description}
            self.add(switch, "PORT", port, **fields)
        table, name = {
            "routed": ("INTERFACE", ports[0]),
            "channel": ("PORTCHANNEL_INTERFACE", f"PortChannel{first}"),
            "vlan": ("VLAN_INTERFACE", f"Vlan{first + 2}"),
            "sub": ("VLAN_SUB_INTERFACE", f"Eth{first}.7"),
        }[form]
        for port in ports if form in ("channel", "vlan") else ():
            self.add(switch, table.replace("INTERFACE", "MEMBER"), f"{name}|{port}")
        self.add(switch, table, name, **({} if address else {"ipv6_use_link_local_only": "enable"}))
        if address:
            self.add(switch, table, f"{name}|{address}")
        return name

    def host(self, switch, description="", form="routed", session=None):
        net = f"10.1.{next(self._subnets)}"
        self.attach(switch, form, f"{net}.0/31", description)
        if session is not None:
            self.add(switch, "BGP_NEIGHBOR", f"{net}.1", **session)

    def link(self, *ends, form="routed"):
        net = f"10.2.{next(self._subnets)}"
        for side, switch in enumerate(ends):
            self.attach(switch, form, f"{net}.{side}/31")
            self.add(switch, "BGP_NEIGHBOR", f"{net}.{1 - side}", asn=self.asn(ends[1 - side]))

    def unnumbered(self, *ends, form="routed", key="default|{}", by="name"):
        for switch, far in (ends, ends[::-1]):
            name = self.attach(switch, form, description=f"to {far}" * (by == "description"))
            said = {
                "name": {"name": far},
                "domain": {"name": f"{far.upper()}.example.com"},
                "asn": {"asn": self.asn(far)},
                "nickname": {"name": "peer", "asn": self.asn(far)},
                "group": {"peer_group_name": f"g{self.asn(far)}"},
            }
            vrf = key.rpartition("|")[0] or "default"
            self.add(switch, "BGP_PEER_GROUP", f"{vrf}|g{self.asn(far)}", asn=self.asn(far))
            self.add(switch, "BGP_NEIGHBOR", key.format(name), **said.get(by, {}))

    def imported(self, *external, without=()):
        return Imported({n: c for n, c in self.configs.items() if n not in without}, *external)


def roles(imported):
    return {name: switch.spec.role for name, switch in imported.topology.switches.items()}


def far_switches(imported, switch):
    return [peer.get("switch") for peer in imported.peers(switch).values() if "node" not in peer]


def three_tiers(described):
    site = Site(a=1, b=2, c=3, d=4, e=5)
    for leaf, spine in ("ac", "bd"):
        for nic in range(2):
            site.host(leaf, f"n{leaf}:eth{nic}" * described)
        site.link(leaf, spine)
        site.link(spine, "e")
    return site


@pytest.mark.parametrize("described", [True, False])
@pytest.mark.parametrize(
    "types",
    [[""], ["ToRRouter"], ["SpineRouter"], ["LeafRouter"], ["SpineRouter", "BackEndLeafRouter", "ToRRouter"]],
)  # fmt: skip
def test_roles_follow_the_hosts_and_links_whatever_the_types(types, described):
    site = three_tiers(described)
    site.typed(*types)
    imported = site.imported()
    assert [*roles(imported).values()] == ["Leaf", "Leaf", "Spine", "Spine", "SuperSpine"]
    assert (len(imported.topology.hosts), imported.refused) == (4, "")


@pytest.mark.parametrize("without", ["b", "e", "cd", "bcde"])
def test_a_missing_file_changes_no_role_and_makes_nothing_trusted(without):
    site = three_tiers(described=True)
    site.typed("SpineRouter")
    imported = site.imported(without=without)
    assert roles(imported)["a"] == "Leaf"
    assert roles(imported).get("c", "Spine") == "Spine"
    assert "external:" not in imported.text
    assert "--external " in imported.refused


@pytest.mark.parametrize(("spare", "role"), [("rail2", "Leaf"), ("top", "SuperSpine")])
def test_a_name_tells_a_leaf_without_hosts_from_a_superspine(spare, role):
    site = Site(rail1=1, mid=2, **{spare: 3})
    site.host("rail1", "n1:eth0")
    site.link("rail1", "mid")
    site.link(spare, "mid")
    assert roles(site.imported())[spare] == role


def test_a_spines_nameless_port_makes_it_no_leaf():
    site = Site(a=1, b=2, c=3)
    for leaf in "ab":
        site.host(leaf)
        site.link(leaf, "c")
    site.host("c")
    imported = site.imported()
    assert [*roles(imported).values()] == ["Leaf", "Leaf", "Spine"]
    assert imported.refused.startswith("Switch c: Ethernet2: it may face a host")


@pytest.mark.parametrize("by", ["name", "domain", "asn", "nickname", "group", "description"])
@pytest.mark.parametrize(
    ("form", "key"),
    [("routed", "default|{}"), ("routed", "{}"), ("channel", "{}"), ("vlan", "Vrf1|{}"), ("sub", "{}")],
)  # fmt: skip
def test_unnumbered_links_are_paired(form, key, by):
    site = Site(l1=1, l2=2, s1=9)
    for leaf in ("l2", "l1"):
        site.host(leaf, f"n{leaf}:eth0")
        site.unnumbered(leaf, "s1", form=form, key=key, by=by)
    imported, members = site.imported(), 1 + (form == "channel")
    assert far_switches(imported, "s1") == ["l2"] * members + ["l1"] * members
    assert (roles(imported)["s1"], imported.refused) == ("Spine", "")
    uplink = imported.ports("l1")["Ethernet1"]
    assert {field: uplink[field] for field in uplink.keys() & ATTACHMENT} == {
        "routed": {"unnumbered": True},
        "channel": {"unnumbered": True, "portChannel": "PortChannel1"},
        "vlan": {"unnumbered": True, "interface": "Vlan3"},
        "sub": {},  # SONiC's models have no unnumbered session there.
    }[form]
    assert ("keep underlay: External" in imported.unknown) == (form == "sub")
    assert ("bgpcfgd sets up no unnumbered session" in imported.unknown) == (form != "sub")
    assert ("paired in order" in imported.unknown) == (members > 1)


@pytest.mark.parametrize("form", ["channel", "vlan", "sub"])
def test_a_numbered_link_may_run_over_any_interface(form):
    site = Site(a=1, b=2)
    site.host("a", "n1:eth0")
    site.link("a", "b", form=form)
    imported = site.imported()
    assert (set(far_switches(imported, "a")), imported.refused) == ({"b"}, "")
    _, *uplinks = imported.topology.switches["a"].spec.ports
    name = {"channel": "PortChannel1", "vlan": "Vlan3", "sub": "Eth1.7"}[form]
    assert {(port.routed_by, *port.addresses) for port in uplinks} == {(name, "10.2.1.0/31")}


def test_spines_of_one_as_are_paired_only_while_the_ends_add_up():
    site = Site(a=1, s=9, t=9)
    site.host("a", "n1:eth0")
    for spine in "st":
        site.unnumbered("a", spine, by="asn")
    assert far_switches(site.imported(), "a") == ["s", "t"]
    assert "paired in order" in site.imported().unknown
    short = site.imported(without="t")
    assert (far_switches(short, "a"), roles(short)["s"]) == ([], "Spine")
    assert short.refused.count("but not to which port") == 3


@pytest.mark.parametrize("form", ["routed", "channel", "vlan", "sub"])
@pytest.mark.parametrize("session", [None, {}, {"name": "n7"}, {"peer_group_name": "core"}, {"asn": "2"}])  # fmt: skip
def test_no_guess_makes_a_port_trusted(form, session):
    descriptions = ["", "n7:Ethernet0", "storage-7:eth0", "router-7", "uplink", "b", "gpu-leaf-7"]
    site = Site(a=1, b=2)
    site.host("a", "n1:eth0")
    site.link("a", "b")
    for switch, description in itertools.product("ab", descriptions):
        site.host(switch, description, form, session)
    imported = site.imported()
    for switch, config in site.configs.items():
        peers = imported.peers(switch)
        refused = [line.split()[2].rstrip(":") for line in imported.refused.splitlines() if line.startswith(f"Switch {switch}:")]  # fmt: skip
        assert sorted([*peers, *refused]) == sorted(config["PORT"])
        assert sum("node" not in peer for peer in peers.values()) == 1


@pytest.mark.parametrize(
    ("description", "session", "node"),
    [
        ("n7:eth0", {}, "n7"),
        ("n7 : eth0", None, "n7"),
        ("gpu-storage-7:eth0", None, "gpu-storage-7"),
        ("", {"name": "gpu-7"}, "gpu-7"),
        ("", {"name": "n7", "peer_group_name": "SERVERS"}, "n7"),
        ("gpu-7 uplink", {}, "ethernet2.a.invalid"),
        ("", {"name": "n7"}, "ethernet2.a.invalid"),
    ],
)
def test_a_host_that_speaks_bgp_or_has_an_odd_name_is_still_a_host(description, session, node):
    site = Site(a=1, b=2)
    site.host("a", "n1:eth0")
    site.link("a", "b")
    site.host("a", description, session=session)
    port = site.imported().ports("a")["Ethernet2"]
    assert (port["peer"]["node"], "bgp" in port) == (node, session is not None)


def test_nameless_unnumbered_hosts_are_refused_on_a_leaf():
    site = Site(a=1, b=2)
    site.unnumbered("b", "a", by="asn")
    site.add("b", "BGP_NEIGHBOR", f"default|{site.attach('b')}", peer_type="external")
    site.attach("b")
    imported = site.imported()
    assert roles(imported) == {"a": "Spine", "b": "Leaf"}
    assert imported.refused.count("it has no address") == 2


@pytest.mark.parametrize(
    ("form", "description"), [("vlan", ""), ("channel", ""), ("routed", "gpu-1:eth0")]
)
def test_a_subnet_of_hosts_on_two_leaves_is_no_link(form, description):
    site = Site(a=1, b=2)
    for number, leaf in enumerate("ab", 2):
        site.attach(leaf, form, f"10.1.0.{number}/24", description)
    imported = site.imported()
    assert set(roles(imported).values()) == {"Leaf"}
    assert not any(port.peer.switch for port in imported.topology.ports.values())
    assert imported.refused


@pytest.mark.parametrize(
    ("name", "kind", "description", "is_external"),
    [
        ("T1", "LeafRouter", "t1:Ethernet4", True),
        ("t1", "spinerouter", "", True),
        ("t1", "LeafRouter", "n7:eth0", False),
        ("gpu-7", "ToRRouter", "", False),
        ("n7", "Accelerator", "", False),
        ("n7", "server", "", False),
    ],
)
def test_only_a_routers_undisputed_type_makes_a_port_external(name, kind, description, is_external):
    site = Site(a=1)
    site.host("a", description)
    site.add("a", "DEVICE_NEIGHBOR", "Ethernet0", name=name, port="x")
    site.add("a", "DEVICE_NEIGHBOR_METADATA", name.upper(), type=kind)
    assert ("external:" in site.imported().text) == is_external


def test_the_user_names_the_ports_to_trust():
    site = Site(a=1)
    for description in ("n1:eth0", "NAS-1:eth0", "nas-2:eth0", ""):
        site.host("a", description)
    imported = site.imported("nas-*", "a:Ethernet3")
    assert [p.get("external") for p in imported.peers("a").values()] == [None, "NAS-1", "nas-2", "unknown"]  # fmt: skip
    assert imported.fabric["isolation"]["protectedPrefixes"] == ["10.1.0.0/31"]
    with pytest.raises(UserError, match="--external spine matches no port"):
        site.imported("spine")


def test_stray_spaces_change_nothing_but_are_named_where_sonic_refuses_them():
    site = three_tiers(described=True)
    clean = site.imported()
    for config in site.configs.values():
        for table, rows in config.items():
            config[table] = {
                f"{key} " if "|" in key or "." in key else key: {f: f" {v} " for f, v in e.items()}
                for key, e in rows.items()
            }
    padded = site.imported()
    assert padded.documents == clean.documents
    assert "INTERFACE|Ethernet0|10.1.0.0/31 : has a space" in padded.invalid


def test_a_port_with_no_speed_has_its_built_in_platforms():
    site = Site(a=1)
    site.host("a")
    site.add("a", "DEVICE_METADATA", "localhost", hwsku="Force10-S6000")
    site.configs["a"]["PORT"]["Ethernet0"] = {}
    assert spec_of(site.imported().documents, "a")["ports"][0]["speedGbps"] == 40
