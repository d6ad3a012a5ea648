"""Small fabrics of any shape, rendered once, whose configurations a test may then spoil."""

from ipaddress import IPv4Address

from railwright.api.chassis import Chassis
from railwright.configdb.config import Key, edited
from railwright.planner.render import render
from railwright.verify.proof import verify
from tests.fabrics import HWSKU, clos, load, resource

ROLES = {"l": "Leaf", "s": "Spine", "t": "SuperSpine", "b": "Border"}


class Net:
    """A switch's first letter is its role. Each has an AS of its own unless it is given one."""

    def __init__(self, **fabric):
        self.fabric = clos(0, **fabric)[0]
        self.specs = {}
        self._links, self._hosts = IPv4Address("10.64.0.0"), IPv4Address("10.128.0.0")

    def switch(self, name, **fields):
        number = len(self.specs) + 1
        fresh = {
            "fabric": "f",
            "role": ROLES[name[0]],
            "hwsku": HWSKU,
            "sonicVersion": "202605",
            "management": {"address": f"{name}.invalid"},
            "asn": 64000 + number,
            "loopbacks": [f"10.0.0.{number}/32"],
            "ports": [],
        }
        self.specs.setdefault(name, fresh).update(fields)
        return self

    def _port(self, switch, address, peer, **fields):
        ports = self.switch(switch).specs[switch]["ports"]
        name = f"Ethernet{4 * len(ports)}"
        ports.append({"name": name, "addresses": [f"{address}/31"], "peer": peer, **fields})
        return ports[-1]

    def host(self, leaf, node, rail=0, **peer):
        nic = f"nic{int(self._hosts) % 256}"
        self._port(leaf, self._hosts, {"node": node, "nic": nic, "rail": rail, **peer})
        self._hosts += 2
        return self

    def storage(self, leaf):
        self._port(leaf, self._links, {"external": "storage"})
        self._links += 2
        return self

    def link(self, one, other, count=1, **fields):
        for _ in range(count):
            near = self._port(one, self._links, {"switch": other}, **fields)
            far = self._port(other, self._links + 1, {"switch": one}, **fields)
            near["peer"]["port"], far["peer"]["port"] = far["name"], near["name"]
            self._links += 2
        return self

    def mesh(self, lower, upper, count=1, *, asn=None, but=()):
        """`but` gives some pairs another number of links."""
        for low in lower.split():
            for high in upper.split():
                self.link(low, high, dict(but).get((low, high), count))
                self.switch(high, **({"asn": asn} if asn else {}))
        return self

    def leaves(self, names):
        for leaf in names.split():
            self.host(leaf, f"on-{leaf}")
        return self

    @property
    def documents(self):
        return [self.fabric, *(resource("Switch", name, s) for name, s in self.specs.items())]

    def render(self):
        self.configs = dict(render(load(self.documents).topologies["f"], {}))
        return self

    def verify(self, edits=(), chassis=(), **fabric):
        """Each edit is merged into a switch's entry, or with None removes it."""
        if not hasattr(self, "configs"):
            self.render()
        first, *switches = self.documents
        topology = load([first | {"spec": first["spec"] | fabric}, *switches]).topologies["f"]
        for name, system in dict(chassis).items():  # Past validation, which wants VOQ hardware.
            switch = topology.switches[name]
            spec = switch.spec.model_copy(update={"chassis": Chassis(name=system)})
            topology.switches[name] = switch.model_copy(update={"spec": spec})
        configs = {target: self.configs[target] for target in topology.forwarding_switches}
        for (switch, table, name), fields in dict(edits).items():
            entry = fields and configs[switch].get(table, {}).get(name, {}) | fields
            configs[switch] = edited(configs[switch], {Key(table, name): entry})
        return verify(topology, {}, configs)


def two_tiers(count=2, but=(), **fabric):
    return Net(**fabric).leaves("l0 l1 l2").mesh("l0 l1 l2", "s0 s1", count, asn=65000, but=but)


def three_tiers(but=(), **fabric):
    """Three pods of two leaves and two spines. Spine N of each pod has two super-spines."""
    net = Net(**fabric)
    for number, pod in enumerate("abc"):
        net.leaves(f"l{pod}0 l{pod}1")
        net.mesh(f"l{pod}0 l{pod}1", f"s{pod}0 s{pod}1", asn=65000 + number, but=but)
    for n in "01":
        net.mesh(f"sa{n} sb{n} sc{n}", f"t{n}0 t{n}1", asn=65100, but=but)
    return net


def sites(names, pairs, lossy=(), **fabric):
    """A leaf and a border at each site."""
    net = Net(**fabric)
    for site in names:
        net.leaves(f"l{site}").link(f"l{site}", f"b{site}")
        net.switch(f"l{site}", site=site).switch(f"b{site}", site=site)
    for one, other in pairs.split():
        net.link(f"b{one}", f"b{other}", lossy=one + other in lossy)
    return net


def said(findings):
    return [str(finding) for finding in findings]


def beyond_the_usual(proof):
    """Its exceptions, less the one that every fabric with hosts has."""
    usual, *rest = proof.exceptions
    assert usual.startswith("an ASIC that hands a packet to its CPU")
    return rest


def kinds(findings):
    return [finding.kind for finding in findings]
