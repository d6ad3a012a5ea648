"""Cabling sheets as people write them, and as `design` does."""

import csv
import io

import pytest

from railwright.common.errors import UserError
from railwright.design.sheet import write_sheet
from railwright.importers.cabling.resources import import_cabling
from railwright.importers.cells import guarded, unguarded
from railwright.topology.platforms import INTENTS, built_in
from tests.fabrics import (
    HWSKU,
    clos,
    host_channels,
    host_vlans,
    load,
    spec_of,
    sub_interfaces,
    unnumbered,
    uplink_channels,
)

HEADER = "A device,A port,B device,B port,Length\n"
ROWS = "leaf-1,Ethernet0,gpu-1,eth0,3.5\nleaf-1,Ethernet4,spine-1,Ethernet8,30\n"
PORTS = {
    ("leaf-1", "Ethernet0"): ({"node": "gpu-1", "nic": "eth0"}, 3.5),
    ("leaf-1", "Ethernet4"): ({"switch": "spine-1", "port": "Ethernet8"}, 30),
    ("spine-1", "Ethernet8"): ({"switch": "leaf-1", "port": "Ethernet4"}, 30),
}


@pytest.fixture
def drafts(tmp_path):
    def read(content, **options):
        path = tmp_path / "cables.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return import_cabling(path, **options)

    return read


@pytest.fixture
def switches(drafts):
    return lambda *given, **options: {
        draft.name: draft.spec for draft in drafts(*given, **options) if draft.kind == "Switch"
    }


@pytest.fixture
def refusal(drafts):
    def lines(*given, **options):
        with pytest.raises(UserError) as refused:
            drafts(*given, **options)
        return [line.partition("cables.csv")[2] or line for line in str(refused.value).splitlines()]

    return lines


def ports_of(switches):
    return {
        (name, port["name"]): (port["peer"], port.get("cableMeters"))
        for name, spec in switches.items()
        for port in spec["ports"]
    }


def sheet_of(documents):
    out = io.StringIO()
    write_sheet([d for d in documents if d["kind"] == "Switch"], built_in(), out)
    return out.getvalue()


FORMS = {
    "plain": HEADER + ROWS,
    "German Excel": "\ufeff" + (HEADER + ROWS).replace(",", ";").replace(".", ",").replace("\n", "\r\n"),
    "tabs": (HEADER + ROWS).replace(",", "\t"),
    "sep": "sep=:\n" + (HEADER + ROWS).replace(",", ":"),
    "capitals": (HEADER + ROWS).upper(),
    "title case": (HEADER + ROWS).title(),
    "title and blanks": f'"Hall 2; from leaf to spine",,\n\n,,,,\n{HEADER}\n,,,,\n{ROWS}\nTotal,,,,33.5',
    "empty columns": "".join(f",{line},,\n" for line in (HEADER + ROWS).splitlines()),
    "both ends": HEADER + ROWS + HEADER + "spine-1,etp2a,leaf-1,etp1b,\ngpu-1,eth0,leaf-1,Ethernet0,350cm",
    "aliases": HEADER + "gpu-1, eth0 ,leaf-1,etp1a,3.5 m\nspine-1,ETP2A,leaf-1,etp1b,0.03km",
    "from and to": "From,From Port,To,To Port,Cable Length (m)\n" + ROWS,
    "A and Z": "A-End Device,A-End Port,Z-End Device,Z-End Port,length_m\n" + ROWS,
    "source": "src_host,srcport,Destination Hostname,Dest. Interface,Metres\n" + ROWS,
    "start and end": "StartDevice,StartPort,EndDevice,EndPort,cableMeters\n" + ROWS,
    "units row": HEADER + ",,,,[km]\n" + ROWS.replace("3.5", "0.0035").replace("30", "3E-02"),
    "one site": "Site," + HEADER + "".join(f"Hall 2,{row}\n" for row in ROWS.splitlines()),
    "peer": "Switch,Port,Peer,Peer Port,Distance\n" + ROWS,
    "neighbour": "Device,Local Intf,Neighbor,Interface,Len\n" + ROWS,
    "a spine as a host": "Switch,Port,Remote Host,Remote Port,Length\n" + ROWS,
    "a host as a spine": "Leaf,Leaf Port,Spine,Spine Port,Length\n" + ROWS,
    "out of band": HEADER + ROWS + "oob-sw,Ethernet8,gpu-1,BMC,3",
    "numbered": "Device 1,Port 1,Device 2,Port 2,Length\n" + ROWS,
    "two rows": "Near,,Far,,\nDevice,Port,Device,Port,Length\n" + ROWS,
    "a column a kind": "Switch,Port,Node,NIC,Peer switch,Peer port,Length\n"
    "leaf-1,Ethernet0,gpu-1,eth0,,,3.5\nleaf-1,Ethernet4,,,spine-1,Ethernet8,30\nleaf-1,Ethernet8,spare,,,,",
    "NIC or port": "Switch,Port,Peer,Peer port,NIC,Length\n"
    "leaf-1,Ethernet0,gpu-1,,eth0,3.5\nleaf-1,Ethernet4,spine-1,Ethernet8,,30",
    "joined": "From,To,Length\nleaf-1:Ethernet0,gpu-1:eth0,3.5\nleaf-1 Ethernet4,spine-1 Ethernet8,30",
    "NetBox's export": "ID,Label,Device A,Device B,Termination A,Termination B,Status,Type,Length\n"
    "1,,leaf-1,gpu-1,Ethernet0,eth0,Connected,DAC,3.50 Meters\n"
    "2,,leaf-1,spine-1,Ethernet4,Ethernet8,Connected,,30.00 Meters\n3,,leaf-1,oob-sw,eth0,swp1,,,",
    "NetBox's import": "side_a_device,side_a_type,side_a_name,side_b_device,side_b_type,side_b_name,length,length_unit\n"
    "leaf-1,dcim.interface,Ethernet0,gpu-1,dcim.interface,eth0,350,cm\n"
    "leaf-1,dcim.interface,Ethernet4,spine-1,dcim.interface,Ethernet8,30,m\n"
    "leaf-1,dcim.powerport,PSU1,pdu-1,dcim.poweroutlet,4,1,m",
}  # fmt: skip


@pytest.mark.parametrize("form", FORMS)
def test_each_way_of_writing_a_sheet_gives_the_same_cabling(switches, form):
    found = switches(FORMS[form])
    assert ports_of(found) == PORTS
    assert [spec["role"] for spec in found.values()] == ["Leaf", "Spine"]


@pytest.mark.parametrize(
    ("title", "cell", "field", "value"),
    [
        *(("Length", cell, "cableMeters", 3) for cell in ("3", "3m", "3 M", "3\xa0m", "3,00")),
        ("Length", "2 km", "cableMeters", 2000),
        ("Length", "1 200,5", "cableMeters", 1200.5),
        ("Length", "1,200.5", "cableMeters", 1200.5),
        ("Length", "0,125", "cableMeters", 0.125),
        ("Length", "10 ft", "cableMeters", 3.048),
        ("Length [ft]", "10", "cableMeters", 3.048),
        ("Length [ft]", "10 m", "cableMeters", 10),
        ("Length (in)", "100", "cableMeters", 2.54),
        ("Length in m", "100", "cableMeters", 100),
        ("Length", "TBD", "cableMeters", None),
        *(
            ("Speed", cell, "speedGbps", 200)
            for cell in ("200", "200G", "200 Gb/s", "200GbE", "200000", "200,000", "200GBASE-DR4")
        ),
        ("Speed", "1.6T", "speedGbps", 1600),
        ("Speed (Mb/s)", "1000", "speedGbps", 1),
    ],
)
def test_lengths_and_speeds(switches, title, cell, field, value):
    sheet = f"Host;NIC;Switch;Port;{title}\ngpu-1;enP2p1s0;sw1;Ethernet0;{cell}"
    [port] = switches(sheet, hwsku=HWSKU)["sw1"]["ports"]
    assert (port.get(field), port["peer"]["nic"]) == (value, "enP2p1s0")


def test_a_minimal_sheet_is_valid_and_says_what_was_made_up(drafts):
    found = drafts(f"{HEADER[:-1]},Lenght\n{ROWS}leaf-1,Ethernet8,storage-1,e0a,\n")
    assert load([d.resource for d in found]).topologies["backend"].hosts
    todo = "\n".join(line for draft in found for line in draft.listing("TODO"))
    for words in (
        "Fabric backend: not read: column F (Lenght)",
        "leaf-1: spec.hwsku",
        "leaf-1: spec.management",
        "spine-1: spec.role",
        "the addresses are placeholders on Ethernet0",
        "true cableMeters of Ethernet8",
        "spec.ports[2]: confirm that it is trusted",
    ):
        assert words in todo


@pytest.mark.parametrize(
    ("row", "words"),
    [
        ("# 3,Ethernet8,gpu-2,eth0", "skipped, as comments: row 4"),
        ("spine-1,Ethernet0,gateway,wan0", "spine-1: spec.role: confirm this"),
        ("leaf-1,etp2a,gpu-2,eth0", "leaf-1: spec.ports: these were named from that hwsku's"),
        ("leaf-1,Ethernet8,x,eth0,3,Storage server", "spec.ports[2]: confirm that it is trusted"),
    ],
)
def test_no_guess_is_silent(drafts, row, words):
    found = drafts(f"{HEADER[:-1]},B role\n{ROWS}{row}")
    assert words in "\n".join(line for draft in found for line in draft.listing("TODO"))


def test_roles_follow_from_the_cabling_where_names_say_nothing(switches):
    rows = "x,eth0,a,Ethernet0\na,Ethernet4,b,Ethernet0\nc,Ethernet0,b,Ethernet4\n"
    rows += "b,Ethernet8,d,Ethernet0\nd,Ethernet4,storage,"
    roles = {name: spec["role"] for name, spec in switches(HEADER + rows).items()}
    assert roles == {"a": "Leaf", "b": "Spine", "c": "SuperSpine", "d": "Leaf"}


def test_an_alias_is_resolved_by_the_hwsku_and_never_by_a_guess_at_it(switches, refusal):
    def port(label, **options):
        [(name, spec)] = switches(f"{HEADER}leaf-1,{label},gpu-1,eth0", **options).items()
        return name, spec["ports"][0]["name"], spec.get("breakout")

    assert port("etp2", hwsku="sn5600") == ("leaf-1", "Ethernet8", None)
    assert port("Port 2", hwsku="NH-5010-F-O64") == ("leaf-1", "Ethernet4", None)
    assert port("etp2b", hwsku="ACS-SN5600") == ("leaf-1", "Ethernet12", 2)
    assert port("Et2/1") == ("leaf-1-asic0", "Ethernet8", None)
    assert port("Ethernet9999") == ("leaf-1", "Ethernet9999", None)
    [line] = refusal(f"{HEADER}leaf-1,etp2,gpu-1,eth0")
    assert line.startswith(": row 2, column B (A port): 'etp2' is Ethernet8 on ")
    assert "Ethernet4 on NH-5010-F-O64; give --hwsku" in line
    by_column = switches("Switch,Port,Host,NIC,HWSKU\nl,etp2,h,eth0,nh-5010-f-o64", hwsku=HWSKU)
    assert by_column["l"]["ports"][0]["name"] == "Ethernet4"
    assert "did you mean ACS-SN5600" in refusal(HEADER + ROWS, hwsku="ACS-SN560")[0]


def test_a_hosts_address_gives_the_switchs(switches):
    found = switches("Switch,Port,Host,NIC,Host IP\nl,Ethernet0,h,eth0,10.1.0.1/31 FD00::1/127")
    assert found["l"]["ports"][0]["addresses"] == ["10.1.0.0/31", "fd00::/127"]


def test_every_problem_is_named_at_once_with_its_row_and_column(refusal):
    rows = [
        "leaf-1;Ethernet0;gpu-1;eth0;1.200",
        "leaf-1;etp1a;gpu-2;eth0;3",
        "leaf-1;etp99z;gpu-3;eth0;3 yards",
        ";Ethernet8;gpu-4;eth0;3",
        ";Ethernet12;gpu-5;eth0;3",
        "leaf-1;Ethernet16;spine-1;Ethernet0;30",
        "spine-1;Ethernet0;leaf-1;Ethernet16;35",
        "gpu-6;eth0;gpu-7;eth0;3",
        "leaf-1;Ethernet20;thing;7;3",
        "leaf-1;Ethernet24;GPU_1;eth1;3",
        "leaf-1;Ethernet28;gpü-8;eth1;3",
        'leaf-1;Ethernet32;gpu-9;eth0;"3',
    ]
    expected = [
        "row 3, column E (Length): '1.200' could have a decimal mark or a thousands mark; write 1200, or 1.2",
        "row 4, column B (A port): leaf-1 Ethernet0 has another cable in row 3",
        "row 5, column E (Length): '3 yards' is not a length",
        f"row 5, column B (A port): {HWSKU} has no port 'etp99z'",
        "rows 6, 7, column A (A device): it names no device",
        "row 9: it gives the length 35 to the cable that has 30 in row 8",
        "row 10: neither 'gpu-6' nor 'gpu-7' seems to be a switch",
        "row 11, column C (B device): 'thing' could be a switch or a host",
        "row 12, column C (B device): it and row 3's 'gpu-1' would both be named gpu-1",
        "row 13, column C (B device): 'gpü-8' cannot be a name",
        "row 14: a quotation mark",
    ]  # fmt: skip
    lines = refusal("Hall 2\n" + HEADER.replace(",", ";") + "\n".join(rows), hwsku=HWSKU)
    assert [line[2:][: len(start)] for line, start in zip(lines, expected, strict=True)] == expected


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"PK\x03\x04\x14\x00", "is a workbook, such as an .xlsx"),
        ((HEADER + ROWS).encode("utf-16"), "it may be UTF-16"),
        (f"{HEADER}{ROWS}Länge".encode("cp1252"), "is not UTF-8, as line 4 shows"),
        ("", "no row is a header"),
        (ROWS, "no row is a header"),
        (HEADER + ROWS.replace("eth0", '"eth0\neth1"'), "is not a NIC's name"),
        (f"{HEADER}{ROWS}Host,NIC,Leaf,Port\n", "row 4: it is another header than row 1"),
        (HEADER + ROWS.replace("gpu-1", "#N/A"), "'#N/A' is a formula's error"),
        (HEADER + ROWS.replace("gpu-1", "gpu-storage-1"), "could be a host or external"),
        (HEADER + ROWS.replace("Ethernet8", "et-0/0/1"), "'spine-1' could be a switch or a host"),
        (HEADER + ROWS.replace("spine-1", "dgx-a01"), "'dgx-a01' could be a switch or a host"),
        ("Switch,Port,Host,NIC\nl,Ethernet0,s1,Ethernet0", "'s1' could be a switch or a host"),
        ("Leaf,Port,Spine,Port\nl,Ethernet0,a1,eth0", "'a1' could be a switch or a host"),
        (
            HEADER + ROWS.replace("leaf-1", "leaf-1.dc", 1),
            "could be row 3's 'leaf-1' with a domain",
        ),
        (HEADER + "leaf-1,0,gpu-1,eth0", "'0' is a cage, and its port depends on the hwsku"),
        (HEADER, "has a header and no cable"),
        ("Switch,Port,Gegenstelle\n", "these are not known: column C (Gegenstelle)"),
        (f"{HEADER[:-1]},Metres\n", "column F (Metres): it says the same as column E (Length)"),
        (HEADER + ROWS.replace("3.5", "3,5"), "row 2: it has more cells than the header"),
        (f"{HEADER[:-1]},A role\n{ROWS[:31]},Spine", "row 2: leaf-1 Ethernet0: node: only a leaf"),
    ],
)
def test_a_file_that_cannot_be_used_is_told_why(refusal, content, cause):
    [line] = refusal(content)
    assert cause in line


@pytest.mark.parametrize("path", sorted(INTENTS.glob("*/cabling.csv")), ids=lambda p: p.parent.name)
def test_a_designs_sheet_gives_valid_resources_with_the_same_sheet(path):
    documents = [draft.resource for draft in import_cabling(path)]
    assert load(documents).topologies
    assert sheet_of(documents[::-1]) == path.read_text()


@pytest.mark.parametrize(
    "forms",
    [
        [unnumbered],
        [uplink_channels, unnumbered],
        [host_channels, host_vlans],
        [uplink_channels, host_channels, sub_interfaces, lambda d: sub_interfaces(d, "switch")],
    ],
)
def test_how_ports_are_attached_survives_a_sheet(switches, forms):
    def attached(spec):
        fields = ("addresses", "portChannel", "interface", "unnumbered", "peer")
        return {port["name"]: [*map(port.get, fields)] for port in spec["ports"]}

    documents = clos(4, rails=1, per_leaf=2, spines=2)
    for form in forms:
        form(documents)
    sheet = sheet_of(documents)
    for text in (sheet, sheet.replace("PortChannel", "port-channel ").replace("Vlan", "VLAN ")):
        found = switches(text)
        assert len(found) == 4
        assert all(attached(spec) == attached(spec_of(documents, n)) for n, spec in found.items())


def test_an_interface_is_addressed_once_or_gets_one_placeholder(switches, refusal):
    sheet = """Switch,Port,Host,NIC,LAG,Routed interface,Switch address
leaf-1,Ethernet0,gpu-1,eth0,Po1,,10.1.0.0/31
leaf-1,Ethernet4,gpu-1,eth1,1,,
leaf-1,Ethernet8,gpu-2,eth0,,Vlan7,
leaf-1,Ethernet12,gpu-3,eth0,,Vlan7,
leaf-1,Ethernet16,gpu-4,eth0,,,
"""
    addresses = [port["addresses"] for port in switches(sheet)["leaf-1"]["ports"]]
    assert addresses == [["10.1.0.0/31"]] * 2 + [["10.128.0.1/29"]] * 2 + [["10.128.0.8/31"]]
    assert (
        "column E (LAG): 'bond0' is not a port channel" in refusal(sheet.replace("Po1", "bond0"))[0]
    )
    assert "a port channel has one far end" in refusal(sheet.replace("gpu-1,eth1", "gpu-9,eth1"))[0]


def test_no_cell_can_become_a_formula_and_importing_undoes_that(switches):
    hostile = [
        "=1+1",
        "+A1",
        "-",
        "@SUM(A1)",
        "x;=1",
        'a,"=1',
        "'=1",
        "'quoted",
        "NAS",
        "nas",
        "none",
    ]
    documents = clos(nodes=1, rails=1, spines=0)
    ports = spec_of(documents, "leaf-0-0")["ports"]
    ports[0]["peer"]["nic"] = "=NIC()"
    for number, text in enumerate(hostile, 1):
        ports.append({"name": f"Ethernet{4 * number}", "peer": {"external": text}})
    sheet = sheet_of(documents)
    for delimiter in ",;\t":
        cells = (
            cell for row in csv.reader(io.StringIO(sheet), delimiter=delimiter) for cell in row
        )
        assert [cell for cell in cells if cell.lstrip().startswith(tuple("=+-@"))] == []
    assert [p["peer"] for p in switches(sheet)["leaf-0-0"]["ports"]] == [p["peer"] for p in ports]
    assert all(unguarded(guarded(text)) == text for text in (" =1", "\t=1", "''", "\n@x", "'"))
