import json
from collections import Counter

import pytest

from railwright.api.platform import Platform
from railwright.common.errors import UserError
from railwright.importers.platform.hwsku import import_platform
from railwright.topology.platforms import built_in
from tests.shared import SHARED, needs_shared

PORTS = "# name lanes alias index speed\nEthernet0 1,2 etp1 1 200000\n"
LOOKUP = "# PG profiles.\n# speed cable size xon xoff threshold\n200000 5m 1 2 3000 -1\n"
EXPECTED = {
    "ports": [
        {"name": "Ethernet0", "lanes": [1, 2], "alias": "etp1", "index": 1, "speedGbps": 200}
    ],
    "buffers": {
        "headroom": [
            {"speedGbps": 200, "cableMeters": 5, "size": 1, "xon": 2, "xoff": 3000, "alphaLog2": -1}
        ]
    },
}


def folder(tmp_path, ports=PORTS, lookup=LOOKUP, encoding="utf-8"):
    path = tmp_path / "x86_64-acme-r0" / "Acme_1"
    path.mkdir(parents=True)
    (path / "port_config.ini").write_bytes(ports.encode(encoding))
    if lookup:
        (path / "pg_profile_lookup.ini").write_bytes(lookup.encode(encoding))
    return path


@pytest.mark.parametrize(
    "files",
    [
        {},
        {"ports": "#Speed\tIndex\tLanes\tName\tAlias\n\n200000\t1\t1,2\tEthernet0\tetp1 # first\n"},
        {"lookup": "# xoff threshold cable speed xon size\n3000 -1 5M 200000 2 1"},
        {"lookup": "200000 5m 1 2 3000 -1\n"},
        {"ports": PORTS.replace("\n", "\r\n"), "encoding": "utf-8-sig"},
    ],
    ids=["plain", "ports reordered", "rows reordered", "no header", "Windows"],
)
def test_columns_are_read_by_name(tmp_path, files):
    spec = import_platform(folder(tmp_path, **files)).platform["spec"]
    assert spec == {"hwsku": "Acme_1", "platform": "x86_64-acme-r0", "ruleBudget": 1000, **EXPECTED}


def test_it_says_what_it_could_not_learn_and_the_result_still_loads(tmp_path):
    imported = import_platform(folder(tmp_path, "Ethernet0 1,2\n", None))
    assert Platform.model_validate(imported.platform).name == "acme-1"
    assert [fact.split(":")[0] for fact in imported.unknown[:2]] == [
        "ports[].speedGbps",
        "buffers.headroom",
    ]


@pytest.mark.parametrize(
    ("files", "said"),
    [
        (
            {"ports": PORTS + "Ethernet4 3,4 etp2 2 200G\n"},
            "port_config.ini:3: speed: '200G' is not a whole number",
        ),
        (
            {"ports": PORTS + "Ethernet4 3,4 port 2 2 200000\n"},
            "port_config.ini:3: row: has 6 values",
        ),
        (
            {"ports": PORTS + "Ethernet4 3,4 2 200000\n"},
            "port_config.ini:3: index: 200000 is not allowed",
        ),
        (
            {"ports": PORTS + "Ethernet0 3,4 etp2 2 200000\n"},
            "port_config.ini:3: name: port Ethernet0 is listed twice",
        ),
        (
            {"lookup": LOOKUP + "200000 9m 1 2 3 40\n"},
            "pg_profile_lookup.ini:4: alphaLog2: 40 is not allowed",
        ),
        ({"ports": "# nothing\n"}, "port_config.ini: ports:"),
        ({"encoding": "utf-16"}, "save it as UTF-8"),
    ],
)
def test_a_bad_row_is_named_by_its_line(tmp_path, files, said):
    with pytest.raises(UserError) as raised:
        import_platform(folder(tmp_path, **files))
    assert said in str(raised.value)


@needs_shared
@pytest.mark.parametrize("hwsku", sorted(built_in()))
def test_each_built_in_platform_has_the_vendors_figures(hwsku):
    data, ours = SHARED / "data/sonic/hwsku", built_in()[hwsku].of_asic(0)
    theirs = Platform.model_validate(import_platform(data / hwsku).platform).spec
    facts = json.loads((data / "facts.json").read_text())["hwskus"][hwsku]
    assert (ours.buffers.headroom, ours.voq) == (
        theirs.buffers.headroom,
        "VOQ" in facts["asic"]["value"],
    )
    assert [p.model_dump(exclude={"speed_gbps"}) for p in ours.ports] == [
        p.model_dump(exclude={"speed_gbps"}) for p in theirs.ports
    ]
    assert ours.inner_ports == theirs.inner_ports
    assert (
        Counter(f"{port.speed_gbps}000" for port in ours.ports)
        == facts["ports_by_speed_mbps"]["value"]
    )
    pools = {
        pool.name: pool.model_dump(exclude={"name"}, exclude_none=True)
        for pool in ours.buffers.pools
    }
    assert pools == facts["pools_bytes"]["value"]


def test_what_sonic_reads_but_no_fabric_uses_does_not_fail_the_import(tmp_path):
    ports = PORTS + "Ethernet4 3 etp2 2 2500\nEthernet8 4 etp3\n"
    spec = import_platform(folder(tmp_path, ports, LOOKUP + "200000 0m 0 0 0 0\n")).platform["spec"]
    assert [port.get("speedGbps") for port in spec["ports"]] == [200, None, None]
    assert spec["buffers"] == EXPECTED["buffers"]


VOQ_PORTS = """# name lanes alias index role speed core_id core_port_id num_voq
Ethernet{first} 1,2 etp{asic} 1 Ext 200000 1 7 8
Ethernet-IB{asic} 250 inband 38 Inb 400000 1 50 8
"""


def line_card(tmp_path, asics=(0, 1)):
    for asic in asics:
        path = tmp_path / "Card" / str(asic)
        path.mkdir(parents=True)
        (path / "port_config.ini").write_text(VOQ_PORTS.format(first=8 * asic, asic=asic))
        (path / "pg_profile_lookup.ini").write_text(LOOKUP)
    return tmp_path / "Card"


def test_a_line_card_is_read_from_the_folders_of_its_asics(tmp_path):
    imported = import_platform(line_card(tmp_path))
    spec = Platform.model_validate(imported.platform).spec
    assert (spec.hwsku, spec.voq, spec.asics, len(spec.buffers.headroom)) == ("Card", True, 2, 1)
    assert [(p.name, p.asic, p.core, p.core_port) for p in (*spec.ports, *spec.inner_ports)] == [
        ("Ethernet0", 0, 1, 7),
        ("Ethernet8", 1, 1, 7),
        ("Ethernet-IB0", 0, 1, 50),
        ("Ethernet-IB1", 1, 1, 50),
    ]
    assert any(fact.startswith("mostLineCards") for fact in imported.unknown)


def test_a_line_cards_odd_asic_is_named(tmp_path):
    card = line_card(tmp_path)
    (card / "1/pg_profile_lookup.ini").write_text(LOOKUP.replace("3000", "4000"))
    assert "these are ASIC 0's" in import_platform(card).unknown[-1]
    (card / "1/port_config.ini").write_text(VOQ_PORTS.format(first=8, asic=0))
    with pytest.raises(UserError, match=r"1/port_config.ini:3: name: port Ethernet-IB0 is listed"):
        import_platform(card)
    (card / "1/port_config.ini").write_text("")
    with pytest.raises(UserError, match=r"1/port_config.ini has no ports"):
        import_platform(card)
    with pytest.raises(UserError, match=r"Card/1 has no port_config.ini"):
        import_platform(line_card(tmp_path / "gap", asics=(0, 2)))


@pytest.mark.parametrize(
    "files",
    [
        {"ports": PORTS.replace("1,2", "1,2,")},
        {"ports": PORTS.replace("1,2", ",1,,2")},
        {"ports": PORTS.replace(" 1 200000", " 1,1 200000,")},
        *({"ports": PORTS.replace("speed", "speed fec").replace("000\n", f"000 {fec}\n")} for fec in ("0", "1", "auto", "N/A")),
        *({"lookup": f"{LOOKUP}{speed} 5m 1 2 3 0\n"} for speed in (10, 100, 2500)),
        {"lookup": LOOKUP.replace("200000", "200000 5m 9 9 9 0\n200000")},
    ],
)  # fmt: skip
def test_a_vendors_slips_change_no_port_and_no_row(tmp_path, files):
    spec = import_platform(folder(tmp_path, **files)).platform["spec"]
    assert {field: spec[field] for field in EXPECTED} == EXPECTED


def test_what_a_platform_cannot_hold_is_named(tmp_path):
    ports = "# name lanes speed fec autoneg\nEthernet0 1 100 1 on\n"
    lookup = LOOKUP.replace("-1", "36736 2496") + "100 5m 1 2 3 0\n"
    imported = import_platform(folder(tmp_path, ports, lookup))
    assert imported.platform["spec"]["buffers"]["headroom"] == [
        {"speedGbps": 200, "cableMeters": 5, "size": 1, "xon": 2, "xoff": 3000, "xonOffset": 2496}
    ]
    for words in ("'1' is left out", "holds no autoneg", "100 Mb/s are left out", "are static"):
        assert any(words in fact for fact in imported.unknown)


def test_a_space_among_the_lanes_never_shortens_them(tmp_path):
    with pytest.raises(UserError, match="with no space inside"):
        import_platform(folder(tmp_path, "Ethernet0 1, 2, 3, 4 etp1\n"))


def test_a_link_to_another_hwskus_folder_keeps_its_own_name(tmp_path):
    link = folder(tmp_path).with_name("Acme_2")
    link.symlink_to("Acme_1")
    assert import_platform(link).platform["spec"]["hwsku"] == "Acme_2"
