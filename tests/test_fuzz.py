"""Whatever is done to a good file or answer, each of our parsers reads it or refuses it with a message.

`RAILWRIGHT_FUZZ` is the number of files that each is given.
"""

import asyncio
import json
import os
import random
import re
from contextlib import suppress
from functools import partial

import pytest
from pygnmi.spec.v080 import gnmi_pb2

from railwright.api.kinds import Resources
from railwright.api.template_sandbox import TemplateError
from railwright.cli.check_benchmark.work import load_log
from railwright.cli.shared.config_folder import read_folder
from railwright.common.errors import UserError
from railwright.compiler.templated import written
from railwright.configdb.config import dumps
from railwright.counters.difference import activity_between
from railwright.counters.sample import sample_of
from railwright.importers.cabling.resources import import_cabling
from railwright.importers.platform.hwsku import import_platform
from railwright.lab.twin_fabric.scenario_file import read_scenario
from railwright.planner.render import render
from railwright.sonic import readings
from railwright.sonic.gnmi import hashes_in
from railwright.sonic.programs import Output
from railwright.sonic.shell import ShellClient
from railwright.topology.inputs import from_files
from tests.diagnose.benchmarks.logs import nccl, perftest
from tests.importers.test_hwsku import LOOKUP, PORTS
from tests.lab.twin.loaded import HOST, after
from tests.shared import ROOT

ROUNDS = int(os.environ.get("RAILWRIGHT_FUZZ", "200"))
EXAMPLE = ROOT / "intents/example"
TEMPLATE = """\
PORT:
{% for port in ports if port.speed > 100 %}
  {{ port.name }}: {mtu: "{{ port.speed * 2 + 1 }}", tags: [{{ name | upper }}]}
{% endfor %}
"""
_TOKEN = re.compile(rb"[\w.]+|\s+|.", re.DOTALL)
_ODD = [
    *(bytes([byte]) for byte in b"&*!<:-?[]{}(),;\n\r\t '\"#%|/=\0\xff"),
    *b"0 -1 1e999 nan inf null true 0.0 ::/0 1.2.3.4/33 [] {} Ethernet".split(),
    *("\u00b2".encode(), "\u0661".encode(), "\ufeff".encode(), b"9" * 30, b"9" * 5000, b""),
]


def damaged(content, rng):
    tokens = _TOKEN.findall(content)
    for _ in range(rng.randint(1, 3)):
        at = rng.randrange(len(tokens))
        end = at + rng.choice([0, 1, 1, 1, 1, 5, 50])
        tokens[at:end] = [rng.choice(rng.choice([_ODD, _ODD, tokens]))]
    return b"".join(tokens)


def resources(folder):
    files = sorted(EXAMPLE.glob("fabric/*")) + sorted(EXAMPLE.glob("intents/*"))
    return "\n---\n".join(file.read_text() for file in files), "x.yaml", lambda p: from_files([p])


def configuration(folder):
    inputs = from_files([EXAMPLE / "fabric"])
    (topology,) = inputs.topologies.values()
    name, config = next(render(topology, {}))
    few = {table: dict([*rows.items()][:2]) for table, rows in config.items()}
    return dumps(few), f"{name}.json", lambda _: read_folder(folder, topology, [name])


def cabling_sheet(folder):
    rows = (ROOT / "intents/clos/cabling.csv").read_text().splitlines()
    sheet = "\n".join([*rows[:4], *rows[-2:]])
    return sheet, "x.csv", lambda path: import_cabling(path, "f", "", Resources())


def port_config(folder):
    return PORTS, "port_config.ini", lambda _: import_platform(folder)


def headroom_table(folder):
    (folder / "port_config.ini").write_text(PORTS)
    return LOOKUP, "pg_profile_lookup.ini", lambda _: import_platform(folder)


def results_in(path):
    if (log := load_log(path)).failures:
        raise UserError("the run failed")
    return log.runs


def nccl_log(folder):
    return nccl(), "x.log", results_in


def perftest_log(folder):
    return perftest(), "x.log", results_in


def load_scenario(folder):
    inputs = from_files([EXAMPLE / "fabric", EXAMPLE / "intents"])
    scenario = (ROOT / "intents/loads/storm-and-dead-uplink.yaml").read_text()
    return scenario, "x.yaml", lambda path: read_scenario(path, inputs)


def template(folder):
    data = {"name": "leaf", "ports": [{"name": "Ethernet0", "speed": 400}]}
    return TEMPLATE, "x.j2", lambda path: written(path.read_text(errors="replace"), data)


class Answering(ShellClient):
    """A switch whose every database is one file."""

    def __init__(self, path):
        super().__init__("leaf", 1, 1)
        self._path = path

    async def _run(self, *_):
        return Output(0, self._path.read_text(errors="replace"))

    _start = None


def switch_databases(folder):
    rule = "RW_ISOLATE|RW_DROP_1"
    config = {"ACL_RULE": {rule: {"PRIORITY": "100", "DST_IP": "10.0.0.0/8"}}}
    hashes = {
        f"ACL_RULE_TABLE|{rule}": {"status": "Active"},
        "ACL_COUNTER_RULE_MAP": {rule.replace("|", ":"): "oid:0x9"},
        "ASIC_STATE:SAI_OBJECT_TYPE_ACL_COUNTER:oid:0x9": {
            "SAI_ACL_COUNTER_ATTR_TABLE_ID": "oid:7"
        },
        "CRM:ACL_TABLE_STATS:7": {f"crm_stats_acl_entry_{n}": "5" for n in ("used", "available")},
        "COUNTERS:oid:0x9": {"SAI_ACL_COUNTER_ATTR_PACKETS": "12"},
        "FLEX_COUNTER_TABLE|ACL": {"FLEX_COUNTER_STATUS": "enable"},
        "BUFFER_MAX_PARAM_TABLE|Ethernet0": {"max_headroom_size": "4096"},
        "PORT_TABLE:Ethernet0": {"oper_status": "up"},
        "NEIGH_TABLE:Ethernet0:10.0.0.1": {"family": "IPv4"},
        "LLDP_ENTRY_TABLE:Ethernet0": {"lldp_rem_sys_name": "n0", "lldp_rem_port_id": "eth0"},
    }

    async def read(switch):
        reads = (
            partial(readings.read_health, config=config),
            readings.read_interfaces,
            readings.read_lldp,
        )
        await asyncio.gather(switch.read_acl_status(), *(each(switch) for each in reads))
        facts = await readings.read_facts(switch, config)
        return facts.rule_capacity and await readings.read_hits(switch, [rule])

    dump = {name: {"type": "hash", "value": value} for name, value in hashes.items()}
    return json.dumps(dump), "dump", lambda path: asyncio.run(read(Answering(path)))


def switch_counters(folder):
    port, twin = HOST[1], after(20).switches[HOST[0]]
    tables = twin.read_database("COUNTERS_DB")
    maps = {
        n: {k: v for k, v in tables[n][""].items() if k.split(":")[0] == port}
        for n in tables
        if n.endswith("NAME_MAP")
    }
    ids = [oid for names in maps.values() for oid in [*names.values()][:4]]
    few = maps | {"COUNTERS": {oid: tables["COUNTERS"][oid] for oid in ids}}
    before = sample_of(few, [port], 0)

    def read(path):
        note = gnmi_pb2.Notification()
        note.update.add(val={"json_ietf_val": path.read_bytes()}).path.elem.add(name="all")
        found = hashes_in([note], "COUNTERS_DB").get("all", {})
        tables = {name: table for name, table in found.items() if isinstance(table, dict)}
        return activity_between(before, sample_of(tables, [port], 10)).ports

    return json.dumps(few), "answer", read


@pytest.mark.parametrize(
    "parser",
    [
        resources,
        configuration,
        cabling_sheet,
        port_config,
        headroom_table,
        nccl_log,
        perftest_log,
        load_scenario,
        template,
        switch_databases,
        switch_counters,
    ],
)
def test_a_damaged_file_is_read_or_refused(tmp_path, parser):
    good, name, read = parser(tmp_path)
    path, rng, accepted = tmp_path / name, random.Random(1), 0
    path.write_text(good)
    assert read(path)
    for _ in range(ROUNDS):
        path.write_bytes(damaged(good.encode(), rng))  # After a crash it is there to be looked at.
        with suppress(UserError, TemplateError):
            read(path)
            accepted += 1
    assert 0 < accepted < ROUNDS
