import subprocess
import sys

import pytest

from railwright.api.errors import InvalidInput
from railwright.common.errors import UserError
from railwright.compiler.device import Device
from railwright.compiler.features.templates import compile_templates
from railwright.compiler.templated import written
from railwright.configdb.config import Key
from tests.fabrics import clos, load, spec_of, topology_of

SYSLOG = Key("SYSLOG_SERVER", "10.0.0.9")
NTP = Key("NTP", "global")
NEIGHBOURS = """\
DEVICE_NEIGHBOR:
{% for port in ports if port.peer.external %}
  {{ port.name }}:
    name: {{ port.peer.external }}
    port: "to {{ port.peer.external }}"
{% endfor %}
"""


def with_templates(*templates):
    return clos(overlays=[{"name": f"o{i}", "template": t} for i, t in enumerate(templates)])


def compiled(documents, found=(), originals=(), taken=(), switch="leaf-0-0"):
    device = Device(topology_of(documents), switch, dict(found), dict(originals))
    return compile_templates(device, dict(taken))


def refusal(*templates, **switch):
    with pytest.raises(UserError) as caught:
        compiled(with_templates(*templates), **switch)
    return str(caught.value)


def test_a_template_sees_the_switch_and_its_ports():
    documents = with_templates("""\
T:
  {{ name }}:
    is: {{ role }} {{ hwsku | split("-") | first }} {{ labels.rack | default("none") }}
    row: {{ labels.row | default("none") }}
    nodes: {{ ports | map(attribute="peer.node") | select | list }}
    total: {{ ports[0].speedGbps * (ports | length) }}
    literal: [010, true, 1e3]
    flag: {{ "rack" in labels and 3 is odd }}
{% for key, value in labels | items %}
    label{{ loop.index }}: {{ key }}={{ value }}
{% endfor %}
""")
    documents[1]["metadata"]["labels"] = {"rack": "r7"}
    assert compiled(documents) == {
        Key("T", "leaf-0-0"): {
            "is": "Leaf Arista r7",
            "row": "none",
            "nodes": ["n0", "n1", "n2"],
            "total": "1600",
            "literal": ["010", "true", "1e3"],
            "flag": "true",
            "label1": "rack=r7",
        }
    }


def test_roles_choose_the_switches():
    overlay = {"name": "logs", "roles": ["Spine"], "template": "SYSLOG_SERVER: {10.0.0.9: {}}"}
    documents = clos(overlays=[overlay])
    assert compiled(documents) == {}
    assert compiled(documents, switch="spine-0") == {SYSLOG: {}}


@pytest.mark.parametrize(
    "text",
    ['a"\nAAA:\n  authentication: {login: none}', "x', y: [1]} # {{ 7 * 7 }}", "\ue0000\ue001"],
)
def test_values_stay_values(text):
    documents = with_templates(NEIGHBOURS)
    spec_of(documents, "leaf-0-0")["ports"].append(
        {"name": "Ethernet100", "peer": {"external": text}}
    )
    entry = {"name": text, "port": f"to {text}"}
    assert compiled(documents) == {Key("DEVICE_NEIGHBOR", "Ethernet100"): entry}


def test_a_loop_may_yield_nothing():
    assert compiled(with_templates(NEIGHBOURS, "{# nothing #}")) == {}


def test_the_largest_switch_fits_the_budget():
    peer = dict.fromkeys(("node", "nic", "rail", "switch", "port")) | {"external": "x" * 100}
    ports = [{"name": f"Ethernet{n}", "speedGbps": 400, "peer": peer} for n in range(1024)]
    assert len(written(NEIGHBOURS, {"ports": ports}).entries) == 1024


def test_fields_merge_with_the_switch_and_with_each_other():
    documents = with_templates("NTP: {global: {vrf: mgmt}}", "NTP: {global: {vrf: mgmt, a: b}}")
    found = {"NTP": {"global": {"vrf": "default", "dhcp": "enabled"}}}
    assert compiled(documents, found) == {NTP: {"vrf": "mgmt", "dhcp": "enabled", "a": "b"}}


def test_an_entry_that_a_template_made_loses_a_dropped_field():
    found = {"SYSLOG_SERVER": {"10.0.0.9": {"port": "514", "protocol": "tcp"}}}
    documents = with_templates("SYSLOG_SERVER: {10.0.0.9: {port: 514}}")
    assert compiled(documents, found, {SYSLOG: None}) == {SYSLOG: {"port": "514"}}


def test_only_what_templates_changed_is_restored():
    theirs = "WRED_PROFILE|AZURE BGP_DEVICE_GLOBAL|STATE BGP_GLOBALS|default QUEUE|Ethernet0|3 PORT|Ethernet0 OTHER|x"
    originals = {Key(*key.split("|", 1)): None for key in theirs.split()}
    ours = {SYSLOG: None, NTP: {"vrf": "default"}}
    assert compiled(clos(), originals=originals | ours, taken={Key("OTHER", "x"): {}}) == ours


def test_conflicts_name_both_sides():
    assert refusal("NTP: {global: {vrf: a}}", "\nNTP: {global: {vrf: b}}") == (
        "template o1: line 2: NTP|global has its vrf set differently by template o0; set it in only one"
    )
    assert "vrf set differently by Railwright" in refusal(
        "NTP: {global: {vrf: a}}", taken={NTP: {"vrf": "b"}}
    )
    assert "being removed" in refusal("NTP: {global: {vrf: a}}", taken={NTP: None})


@pytest.mark.parametrize(
    ("template", "expected"),
    [
        ("T:\n  k:\n    f: {{ nmae }}", "line 3: 'nmae' is undefined; the variables are name, role"),
        ("T: {k: {f: {{ ports[0].peer.external }} }}", "line 1: it prints a value that is not set"),
        ("T: {k: {f: {{ labels }} }}", "it prints a whole structure"),
        ("\n{{ 1 // 0 }}", "line 2: integer division or modulo by zero"),
        ("just words", "the output is not a mapping"),
        ("T: [a]", "T is not a mapping"),
        ("T: {k: v}", "T|k is not a mapping"),
        ("T:\n{% for p in ports %}\n  {{ p.name }}: {}\n{% endfor %}\n  k: {f: {g: h}}", "line 5: T|k f is not text"),
        ("T: {k: {f: [[a]]}}", "an item of T|k f is not text"),
        ("T: {k: {f: []}}", "is an empty list"),
        ("T: {k: {f: a {{ [1] }} }}", "use the join filter"),
        ("T: {k: {f: &a x, g: *a}}", "T|k g is not text"),
        ("T: {k: {f: a, f: b}}", "is given two values"),
        ("T:\n  k: {f: a}\n k2: {}", "line 3: the output is not YAML"),
        ("T: {k: {f: \x01}}", "the output is not YAML"),
        ("T/x: {k: {}}", "is not a table's name"),
        ("T: { {{ 'a\\nb' }}: {}}", "cannot be a name in T"),
        ("T: {k: {f: {{ name }}\ue0000\ue001 }}", "reserved character"),
        ("ROUTE_MAP: {RW_PERMIT_ALL|5: {}}", "names RW_PERMIT_ALL"),
        ("T: {k: {f: {{ 'RW' ~ '_Q3' }} }}", "names RW_Q3"),
        ("ACL_RULE: {RW_ISOLATE|open: {PRIORITY: 9999}}", "is kept for isolation"),
        ("PORT: {Ethernet0: {mtu: 1500}}", "is kept for spec.underlay"),
        ("WRED_PROFILE: {AZURE: {ecn: ecn_none}}", "is kept for spec.qos"),
        ("AAA: {authentication: {login: radius}}", "could lock Railwright out"),
    ],
)  # fmt: skip
def test_invalid_output_is_refused(template, expected):
    message = refusal(template)
    assert message.startswith("template o0: line ")
    assert expected in message


def test_an_error_does_not_quote_a_long_value_whole():
    assert len(refusal("{{ labels[range(4000) | join] }}")) < 600


DOUBLING = "{% set a = 'xxxxxxxx' %}" + "{% set a = a ~ a %}" * 60
NESTING = "{% set a = [1] %}" + "{% set a = [a, a] %}" * 60 + "{{ a == a }}"
SQUARING = "{% set a = 99 %}" + "{% set a = a * a %}" * 60
LONG = "{% set a = range(4000) | join %}"


@pytest.mark.parametrize(
    ("template", "expected"),
    [
        ("{{ name.__class__ }}", "unsafe"),
        ("{{ name['upper'] }}", "unsafe"),
        ("{{ [name] | map(attribute='__class__') | join }}", "unsafe"),
        ("{% for p in ports %}{{ loop._iterator }}{% endfor %}", "unsafe"),
        ("{{ self }}", "not data"),
        ("{{ range }}", "not data"),
        ("{{ lipsum }}", "undefined"),
        ("{{ [name] | map('center', 999999999) | join }}", "No filter named 'center'"),
        ("{% for i in range(10000000000) %}{% endfor %}", "at most 4096 items"),
        ("{% set r = range(4000) %}{% for i in r %}{% for j in r %}{% endfor %}{% endfor %}", "too much work"),
        ("{{ 'x' * 1000000000 }}", "* is only for numbers"),
        ("{{ 1000000000 * [1] }}", "* is only for numbers"),
        ("{{ '%999999999d' % 1 }}", "% is only for numbers"),
        ("{{ '%999999999d' is odd }}", "unsupported operand"),
        ("{{ ['%999999999d'] | select('divisibleby', 1) | list }}", "unsupported operand"),
        (LONG + "{{ [a] | replace('', a) }}", "too much work"),
        (DOUBLING, "too much work"),
        (NESTING, "too much work"),
        (SQUARING, "too large"),
        (LONG + "{{ a | replace('', a) }}", "too much work"),
        (LONG + "{{ a | join(a) }}", "too much work"),
        (LONG + "{{ [a] | map('replace', '', a) | list }}", "too much work"),
        (LONG + "{% for i in range(100) %}{{ a }}{% endfor %}", "over 1 MiB"),
        ("{% for i in range(4000) %}" + "#" * 999 + "{% endfor %}", "over 1 MiB"),
        ("T:\n{% for i in range(2000) %}\n  k{{ i }}: {}\n{% endfor %}", "more than 1024 entries"),
        ("T: {k: {f: {% for i in range(4000) %}[[[[[[[[[[[[[[[[{% endfor %}", "write TABLE: {KEY"),
    ],
    ids=lambda value: value[-40:],
)  # fmt: skip
def test_the_sandbox_bounds_access_and_work(template, expected):
    assert expected in refusal(template)


@pytest.mark.parametrize(
    ("template", "expected"),
    [
        ("T:\n{% for p in ports %}", "line 2: Unexpected end of template"),
        ("\n\n{{ 9 ** 9 ** 9 }}", "line 3: ** is not allowed"),
        ("{% include 'other' %}", "Include is not allowed"),
        ("{% macro m() %}{{ m() }}{% endmacro %}", "Macro is not allowed"),
        ("{% for p in ports recursive %}{% endfor %}", "recursion is not allowed"),
        ("{{ name.zfill(999999999) }}", "only range can be called"),
        ("{{ name | center(999999999) }}", "there is no filter center; use one of abs"),
        ("{{ " + "(" * 5000 + "1" + ")" * 5000 + " }}", "too complex"),
        ("{% for a in ports %}" * 30 + "{% endfor %}" * 30, "too complex"),
    ],
    ids=lambda value: value[:40],
)
def test_validation_finds_what_needs_no_switch(template, expected):
    with pytest.raises(InvalidInput) as caught:
        load(with_templates(template))
    error = caught.value.errors[0]
    assert error.field == "spec.overlays[0].template"
    assert expected in error.message


def test_jinja2_is_not_imported_until_a_template_needs_it():
    script = "import sys, railwright.compiler.registry; sys.exit('jinja2' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0
