"""The rendered example with a storage port and IPv6, in which a test plants entries.

On each leaf Ethernet0 and Ethernet4 are red's. On leaf-0 Ethernet8 and Ethernet12 are blue's, at
10.128.0.9 and 10.128.0.13. Ethernet256 leads to spine-0, and Ethernet16 of spine-0 to storage.
"""

from functools import cache

import yaml

from railwright.configdb.config import Key, edited
from railwright.planner.render import render
from railwright.verify.proof import verify
from tests.fabrics import load, spec_of
from tests.shared import SHARED

LEAF = "leaf-0"


@cache
def example(bgp=False, **fabric):
    files = sorted((SHARED / "example").rglob("*.yaml"))
    documents = [document for file in files for document in yaml.safe_load_all(file.read_text())]
    isolation = spec_of(documents, "backend")["isolation"]
    isolation["services"] = [{"name": "storage", "prefixes": ["192.0.2.0/24"]}]
    isolation["protectedPrefixes"].append("fd00::/32")
    storage = {"addresses": ["192.0.2.1/24"], "peer": {"external": "storage"}}
    spec_of(documents, "spine-0")["ports"].append({"name": "Ethernet16", **storage})
    for leaf in (LEAF, "leaf-1"):
        for port in (port for port in spec_of(documents, leaf)["ports"] if "node" in port["peer"]):
            offset = int(port["addresses"][0].removesuffix("/31").rpartition(".")[2])
            port["addresses"].append(f"fd00::{offset:x}/127")
    spec_of(documents, LEAF)["ports"][0]["bgp"] = bgp
    inputs = load(documents)
    configs = dict(render(inputs.topologies["backend"], inputs.claims["backend"]))
    spec_of(documents, "backend").update(fabric)
    return load(documents), configs


def rules(switch=LEAF, **fields):
    """The keys of the rules that have these fields."""
    found = example()[1][switch]["ACL_RULE"].items()
    keys = [f"ACL_RULE|{name}" for name, rule in found if fields.items() <= rule.items()]
    assert keys
    return keys


def proof(edits, switch=LEAF, status=None, **options):
    """Each edit is merged into an entry. None removes the entry, or a field."""
    inputs, configs = example(**options)
    whole = {}
    for text, fields in (edits() if callable(edits) else edits).items():
        key = Key.parse(text)
        had = configs[switch].get(key.table, {}).get(key.name)
        assert had is not None or fields is not None, f"{key} is not there to remove"
        merged = (had or {}) | (fields or {})
        whole[key] = None if fields is None else {f: v for f, v in merged.items() if v is not None}
    configs = configs | {switch: edited(configs[switch], whole)}
    return verify(inputs.topologies["backend"], inputs.claims["backend"], configs, status)
