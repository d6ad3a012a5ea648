"""PTM's topology.dot."""

import pytest

from railwright.common.errors import UserError
from railwright.importers.cabling.resources import import_cabling

SHEET = """A device,A port,B device,B port
leaf-1,Ethernet0,gpu-1,eth1
leaf-1,Ethernet8,spine-1,Ethernet0
leaf-1,Ethernet16,spine-1,Ethernet8
"""
EDGES = """
  "leaf-1":"Ethernet0" -- "gpu-1":"eth1"
  "leaf-1":"Ethernet8" -- "spine-1":"Ethernet0"
  "leaf-1":"Ethernet16" -- "spine-1":"Ethernet8"
"""
BACKWARDS = "".join(" -- ".join(line.split(" -- ")[::-1]) + "\n" for line in EDGES.splitlines())


def graph(body):
    return f"graph G {{{body}}}\n"


@pytest.fixture
def read(tmp_path):
    def drafts(text, name="topology.dot", hwsku="Mellanox-SN4700-O32"):
        (tmp_path / name).write_bytes(text.encode())
        return import_cabling(tmp_path / name, hwsku=hwsku)

    return drafts


def resources(drafts):
    return [draft.resource for draft in drafts]


FORMS = {
    "plain": graph(EDGES),
    "Windows": "\ufeff" + graph(EDGES).replace("\n", "\r\n"),
    "digraph": f'DiGraph "hall 2"\n{{{EDGES.replace("--", "->")}}};',
    "strict, with two cables between two switches": f"strict graph {{{EDGES}}}",
    "bare": graph(EDGES.replace('"', "").replace(" -- ", "--")),
    "one line": graph(EDGES.replace("\n", ";")),
    "comments": '# a -- b\n/* "a":1 -- \n "b":2 */ // graph {\n' + graph(EDGES.replace("\n", ' # x:1 -- "y\n')),
    "PTM's settings": graph('hostidtype="hostname"; BFD="upMinTx=150"' + EDGES.replace('1"\n', '1" [LLDP="match_type=ifname, x=]"]\n')),
    "drawing": graph('graph [rankdir=LR] node [shape=box; label=<<b>a</b>>] edge [len=2.5, label="a \\" b"][weight=-1]' + EDGES),
    "subgraphs": graph(f'subgraph cluster_a {{ label="A" {{ rank=same "leaf-1", "spine-1" }} subgraph {{{EDGES}}} }}'),
    "both directions": graph(EDGES + BACKWARDS),
    "ports as attributes": graph(EDGES.replace(':"Ethernet0" -- "gpu-1":"eth1"', ' -- "gpu-" + "1" [tailport=Ethernet0 headport=eth1]')),
    "compass points": graph(EDGES.replace('" --', '":s --')),
    "ports within the quotes": graph(EDGES.replace('":"', ":")),
    "Cumulus's names": graph(EDGES.replace("Ethernet0", "swp1").replace("Ethernet8", "swp2").replace("Ethernet16", "swp3")),
    "a simulation's devices": graph(
        '"o" [function="oob-switch"] "dummy" [function="fake"] "gpu-1":"eth0" -- "o":"swp1" '
        '"gpu-1":"eth9" -- "oob-mgmt-switch":"swp1" "spine-1":"swp9" -- "dummy":"eth1"' + EDGES
    ),
}  # fmt: skip


@pytest.mark.parametrize("text", FORMS.values(), ids=FORMS)
def test_an_edge_gives_what_its_row_gives_whatever_the_file_is_called(read, text):
    assert resources(read(text, "plan.txt")) == resources(read(SHEET, "cables.csv"))


def test_attributes_give_what_their_columns_give(read):
    dot = graph("""
      { node [function=host] "storage-1" }
      a [function="leaf" mgmt_ip="192.0.2.7" os="x"]
      a:swp1s1 -- "storage-1":eth1 [length="10 ft" rail=2]
      edge [length=30]
      a:swp2s0 -- b:swp1s0
      b [role=spine breakout=2]
    """)
    sheet = """A device,A port,A role,A management,B device,B port,B role,Length,Rail,B breakout
    a,Ethernet4,Leaf,192.0.2.7,storage-1,eth1,Host,10 ft,2
    a,Ethernet8,Leaf,,b,Ethernet0,Spine,30,,2"""
    drafts = read(dot)
    assert resources(drafts) == resources(read(sheet.replace("Ethernet4", "swp1s1"), "cables.csv"))
    assert [port["name"] for port in drafts[1].spec["ports"]] == ["Ethernet4", "Ethernet8"]
    assert "not read: os" in "".join(drafts[0].listing("TODO"))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (graph(EDGES + "gpu-2:eth1 -- leaf-1:Ethernet0"), "line 5: leaf-1 Ethernet0 has another cable in line 2"),
        (graph("gpu-1:eth1 --\nleaf-1:Ethernet0 -- gpu-2:eth1"), "line 2: leaf-1 Ethernet0 has another cable in line 1"),
        (graph("leaf-1 -- gpu-1"), "line 1: it gives no port for the switch"),
        (graph("leaf-1:Ethernet0 -- {gpu-1 gpu-2}"), "several devices at one end"),
        (graph("{gpu-1 gpu-2} -- leaf-1:Ethernet0"), "from a subgraph has no port"),
        (graph("a:1 -- leaf-1:Ethernet0"), '[function="leaf"]'),
        (graph(EDGES)[:-2], "line 5: it has the end of the file where DOT needs a device or '}'"),
        (graph(EDGES.replace('"gpu-1"', "\u201cgpu-1\u201d")), "line 2: it has '\u201c'"),
        (graph(EDGES) * 2, "since it holds one graph"),
        (graph("{" * 5000), "nest more than 100 deep"),
        (graph("a b"), "has a graph and no cable"),
        (EDGES, "where DOT needs `graph`"),
    ],
)  # fmt: skip
def test_a_refusal_names_the_line(read, text, words):
    with pytest.raises(UserError) as refused:
        read(text)
    assert words in str(refused.value)


def test_a_cage_needs_the_hwsku(read):
    with pytest.raises(UserError, match=r"'swp1' is a cage.*give --hwsku or a hwsku attribute"):
        read(graph("leaf-1:swp1 -- gpu-1:eth1"), hwsku="")
