"""Random edits of a fabric's resources, valid or not, as the operator's cache would hold them."""

import copy
from random import Random

from railwright.api.kinds import Resources
from railwright.manifests.parse import parse, ref_of
from tests.fabrics import spec_of

STATES = ("Active", "Active", "Planned", "Maintenance", "Fenced")


class Editor:
    def __init__(self, documents, seed):
        self.die = Random(seed)
        self.documents = copy.deepcopy(documents)
        self._first = {ref_of(document): document for document in documents}
        self._parsed = {}

    def resources(self):
        """A document that has not changed gives the same object as before."""
        resources = Resources()
        for document in self.documents:
            ref = ref_of(document)
            if self._parsed.get(ref, [None])[0] != document:
                self._parsed[ref] = copy.deepcopy(document), parse(copy.deepcopy(document))[0]
            if resource := self._parsed[ref][1]:
                resources.items[ref] = resource
            else:
                resources.broken.add(ref)
        return resources

    def edit(self):
        """Makes an edit, or undoes earlier ones, so that the fabric is often nearly valid."""
        edits = [getattr(self, name) for name in dir(self) if name.startswith("_edit_")]
        self.die.choice([*edits, *[self.restore] * (len(edits) // 2)])()

    def restore(self):
        now = {ref_of(document): document for document in self.documents}
        differing = [ref for ref in {**now, **self._first} if now.get(ref) != self._first.get(ref)]
        for ref in self.die.sample(differing, min(len(differing), self.die.randint(1, 4))):
            now[ref] = copy.deepcopy(self._first.get(ref))
        self.documents = [document for document in now.values() if document]

    def _of_kind(self, kind):
        return [document for document in self.documents if document["kind"] == kind]

    def _switch(self):
        return self.die.choice(self._of_kind("Switch"))

    def _port(self, peer=None):
        ports = [port for switch in self._of_kind("Switch") for port in switch["spec"]["ports"]]
        return self.die.choice([port for port in ports if peer in port["peer"]] or ports)

    def _set(self, fields, **choices):
        name = self.die.choice(sorted(choices))
        fields[name] = self.die.choice(choices[name])
        if fields[name] is None:
            del fields[name]

    def _edit_state(self):
        self._set(self._switch()["spec"], state=STATES, mode=[None, "Observe", "Audit", "Enforce"])

    def _edit_label(self):
        self._switch()["metadata"]["labels"] = {"rack": self.die.choice("ab")}

    def _edit_metadata(self):
        times = [None, "2026-01-01T00:00:00Z", "2026-02-01T00:00:00Z"]
        self._set(self._switch()["metadata"], creationTimestamp=times, deletionTimestamp=times)

    def _edit_field(self):
        other = copy.deepcopy(self._switch()["spec"])
        taken = {name: [other.get(name)] for name in ("asn", "loopbacks", "management", "role")}
        own = {"asn": [None, 65001, other.get("asn")], "sonicVersion": ["202505", "202605"]}
        self._set(self._switch()["spec"], **taken | own)

    def _edit_hardware(self):
        hwskus = ["Unknown", "Mellanox-SN5640-O128X2", 7]
        places = {"site": [None, "east", "west"], "plane": [0, 1]}
        self._set(self._switch()["spec"], hwsku=hwskus, breakout=[1, 2], **places)

    def _edit_cable(self):
        self._set(self._port(), cableMeters=[3, 40, 300, 9000, 500_000])

    def _edit_port(self):
        flags = {"lossy": [True, False], "bgp": [True, False]}
        names = ["Ethernet0", "Ethernet1", "Ethernet64"]
        self._set(self._port(), speedGbps=[None, 400, 200], name=names, **flags)

    def _edit_form(self):
        groups = {"portChannel": [None, "PortChannel1"], "interface": [None, "Vlan7", "Eth0.7"]}
        self._set(self._port(), unnumbered=[None, True], **groups)

    def _edit_addresses(self):
        theirs, port = [*self._port().get("addresses", ())], self._port()
        wider = [address.replace("/31", "/29") for address in port.get("addresses", ())]
        port["addresses"] = self.die.choice([theirs, wider, [], (wider * 2)[:4], ["9.9.9.0/31"]])

    def _edit_host_subnet(self):
        self._port("node")["addresses"] = [f"10.128.{self.die.randint(1, 3)}.0/31"]

    def _edit_peer(self):
        others = [{"external": "storage"}, {"switch": "absent", "port": "Ethernet0"}]
        self._port()["peer"] = self.die.choice([{**self._port()["peer"]}] * 2 + others)

    def _edit_swap_hosts(self):
        one, other = self._port("node"), self._port("node")
        one["peer"], other["peer"] = other["peer"], one["peer"]

    def _edit_add_host(self):
        number = self.die.randint(20, 23)
        node = self.die.choice([f"n{number}", "n0.example"])
        peer = {"node": node, "nic": "nic0", "rail": 0}
        port = {"name": f"Ethernet{4 * number}", "addresses": [f"10.128.9.{2 * number}/31"]}
        self._switch()["spec"]["ports"].append(port | {"peer": peer})

    def _edit_port_list(self):
        ports = self._switch()["spec"]["ports"]
        self.die.shuffle(ports)
        del ports[max(len(ports) - self.die.randint(0, 1), 1) :]

    def _edit_switch_list(self):
        switch, choice = self._switch(), self.die.randrange(3)
        if choice == 0 and len(self._of_kind("Switch")) > 2:
            self.documents.remove(switch)
        elif choice == 1 and all(d["metadata"]["name"] != "twin" for d in self.documents):
            self.documents.append(copy.deepcopy(switch) | {"metadata": {"name": "twin"}})
        else:
            self.documents.remove(switch)
            self.documents.append(switch)

    def _edit_tenant(self):
        prefixes = ["10.200.0.0/16", "10.201.0.0/28", "10.128.1.0/24", "10.128.0.0/16"]
        fabric = self._of_kind("Fabric")[0]["metadata"]["name"]
        own = {"name": fabric, "prefixes": [self.die.choice(prefixes)]}
        self._set(self.die.choice(self._of_kind("Tenant"))["spec"], fabrics=[None, [own]])

    def _edit_fabric(self):
        spec = spec_of(self.documents, self._of_kind("Fabric")[0]["metadata"]["name"])
        if self.die.random() < 0.5:
            self._set(spec, mode=["Audit", "Enforce"], rollout=[{"batchSize": 3}, {"batchSize": 4}])
        else:
            services = [{"name": "loopbacks", "prefixes": ["10.0.0.2/32"]}]
            self._set(spec["isolation"], rails=["Any", "Same"], services=[None, services])
