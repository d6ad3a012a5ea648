"""A baseline: what an engineer would write with Nornir, Jinja2 and pygnmi to start one job.

It renders, reads, diffs and sets the job's own leaves, and reads the rule's status back. To be fair
to it, it reads only the tables that it writes, its inventory is JSON with the cables indexed by
node, it collects no garbage, and it ignores pods, other owners' rules and late Sets.
"""

import gc
import ipaddress
import json
import sys
from collections import defaultdict
from pathlib import Path
from time import process_time

import jinja2
from nornir.core import Nornir
from nornir.core.inventory import Host, Hosts, Inventory
from nornir.plugins.runners import ThreadedRunner
from pygnmi.client import gNMIclient


def inside(address, network):
    host, _, length = address.partition("/")
    return f"{network[int(ipaddress.ip_address(host)) % network.num_addresses]}/{length}"


def read(client, **where):
    reply = client.get(encoding="json_ietf", **where)
    return [update["val"] for one in reply["notification"] for update in one["update"]]


def configure(task, template, job, ports, tls):
    wanted = json.loads(template.render(ports=ports[task.host.name], **job))
    with gNMIclient((task.host.hostname, task.host.port), **tls) as client:
        paths = {table: f"/CONFIG_DB/localhost/{table}" for table in wanted}
        found = read(client, prefix="sonic-db:/", path=[*paths.values()])
        updates = [
            (f"{paths[table]}/{key.replace('/', '~1')}", entry)
            for (table, entries), present in zip(wanted.items(), found, strict=True)
            for key, entry in entries.items()
            if present.get(key) != entry
        ]
        if updates:
            client.set(prefix="sonic-db:/", update=updates, encoding="json_ietf")
        rules = [f"/ACL_RULE_TABLE/{rule}" for rule in wanted["ACL_RULE"]]
        states = read(client, target="STATE_DB", prefix="/", path=rules)
        assert all(state["status"] == "Active" for state in states)


def main(folder):
    """Prints the CPU seconds of its work, and of the whole process."""
    inventory = json.loads((folder / "inventory.json").read_text())
    job = json.loads((folder / "job.json").read_text())
    hosts = Hosts({name: Host(name, **leaf) for name, leaf in inventory["leaves"].items()})
    fleet = Nornir(Inventory(hosts), runner=ThreadedRunner(32))
    environment = jinja2.Environment(loader=jinja2.FileSystemLoader(Path(__file__).parent))
    environment.filters["inside"] = inside
    template = environment.get_template("script.j2")
    tls = {f"path_{name}": str(folder / f"script.{name}") for name in ("root", "cert", "key")}
    gc.disable()
    began = process_time()
    job["prefix"], ports = ipaddress.ip_network(job["prefix"]), defaultdict(list)
    for node in job["nodes"]:
        for leaf, name, address in inventory["cables"][node]:
            ports[leaf].append({"name": name, "address": address})
    ours = fleet.filter(filter_func=lambda host: host.name in ports)
    ours.run(configure, template=template, job=job, ports=ports, tls=tls, raise_on_error=True)
    print(json.dumps([process_time() - began, process_time()]))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
