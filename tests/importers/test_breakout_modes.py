"""Hwskus that give their ports in `hwsku.json` and `platform.json`."""

import json

import pytest

from railwright.common.errors import UserError
from railwright.importers.platform.hwsku import import_platform

CAGE = {
    "index": "3,3,3,3,3,3,3,3",
    "lanes": "11,12,13,14,15,16,17,18",
    "breakout_modes": {
        "1x400G": "whole",
        "2x200G[100G,40G]": ["a", "b"],
        "1x100G(4)+2x50G(4)": ["wide", "c", "d"],
        "2x25G[10G](2)": ["e", "f"],
        "1x100G(2)[50G]": ["g"],
        "1x1000[100,10](1)": ["copper"],
    },
}


def folder(tmp_path, mode, cage=CAGE, **children):
    cages = {"Ethernet16": cage, "Ethernet24": CAGE}
    (tmp_path / "platform.json").write_text(json.dumps({"interfaces": cages}))
    (path := tmp_path / "Acme").mkdir()
    chosen = {"Ethernet16": {"default_brkout_mode": mode}, **children}
    (path / "hwsku.json").write_text(json.dumps({"interfaces": chosen}))
    return path


def ports(path):
    found = import_platform(path).platform["spec"]["ports"]
    assert {port["index"] for port in found} == {3}
    return [
        (int(p["name"][8:]), p["alias"], p["lanes"][0], len(p["lanes"]), p["speedGbps"], p.get("fec"))
        for p in found
    ]  # fmt: skip


@pytest.mark.parametrize(
    ("mode", "expected"),
    [
        ("1x400G", [(16, "whole", 11, 8, 400, "rs")]),
        ("2x200G[100G,40G]", [(16, "a", 11, 4, 200, "rs"), (20, "b", 15, 4, 200, "rs")]),
        ("2x100G[200G, 40G] ", [(16, "a", 11, 4, 100, None), (20, "b", 15, 4, 100, None)]),
        ("1x100G(4)+2x50G(4)", [(16, "wide", 11, 4, 100, None), (20, "c", 15, 2, 50, None), (22, "d", 17, 2, 50, None)]),
        ("2x25G[10G](2)", [(16, "e", 11, 1, 25, None), (17, "f", 12, 1, 25, None)]),
        ("1x100G(2)", [(16, "g", 11, 2, 100, "rs")]),
        ("1x1000[100,10](1)", [(16, "copper", 11, 1, 1, None)]),
    ],
)  # fmt: skip
def test_each_form_of_mode_gives_its_ports(tmp_path, mode, expected):
    assert ports(folder(tmp_path, mode)) == expected


def test_a_childs_entry_is_no_cage_and_its_settings_hold_for_its_siblings(tmp_path):
    child = {"default_brkout_mode": "2x200G[100G,40G]", "fec": "none", "autoneg": "on"}
    path = folder(tmp_path, "2x200G[100G,40G]", Ethernet20=child)
    assert ports(path) == [(16, "a", 11, 4, 200, "none"), (20, "b", 15, 4, 200, "none")]
    assert any("holds no autoneg, subport" in fact for fact in import_platform(path).unknown)


def test_a_port_to_a_dpu_is_not_on_the_front_panel(tmp_path):
    dpu = {"default_brkout_mode": "1x400G", "role": "Dpc"}
    assert [port[0] for port in ports(folder(tmp_path, "1x400G", Ethernet24=dpu))] == [16]


def test_older_images_name_each_lane(tmp_path):
    cage = CAGE | {"breakout_modes": "1x400G,2x200G", "alias_at_lanes": "a, b, c, d, e, f, g, h"}
    assert [port[1] for port in ports(folder(tmp_path, "2x200G", cage))] == ["a", "e"]


def test_port_config_is_read_only_where_sonic_would_read_it(tmp_path):
    path = folder(tmp_path, "1x400G")
    (path / "port_config.ini").write_text("# name lanes alias index speed\nEthernet0 1 x 3 10000")
    assert ports(path) == [(16, "whole", 11, 8, 400, "rs")]
    assert any("SONiC prefers" in fact for fact in import_platform(path).unknown)
    (tmp_path / "platform.json").write_text('{"chassis": {}, "interfaces": {}}')
    assert ports(path) == [(0, "x", 1, 1, 10, None)]


@pytest.mark.parametrize(
    ("mode", "said"),
    [
        ("4x100G", r"interfaces.Ethernet16.default_brkout_mode: 4x100G is not among .*1x400G"),
        ("fast", "'fast' is not a mode"),
        (None, "'' is not a mode"),
        ("1x400G+1x400G", "does not fit the 8 lanes"),
        ("16x25G", "does not fit the 8 lanes"),
    ],
)
def test_a_mode_that_sonic_refuses_is_named(tmp_path, mode, said):
    with pytest.raises(UserError, match=said):
        import_platform(folder(tmp_path, mode))


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (None, "copy the switch's to .*platform.json"),
        ("{,}", "platform.json is not JSON: .* line 1"),
        ('{"interfaces": {"Ethernet16": 1}}', "interfaces is not an object for each port"),
        ('{"interfaces": {"Ethernet1": {}}}', "names none of the interfaces"),
    ],
)
def test_an_unusable_platform_file_is_named(tmp_path, content, said):
    path = folder(tmp_path, "1x400G")
    (tmp_path / "platform.json").unlink()
    if content:
        (tmp_path / "platform.json").write_text(content)
    with pytest.raises(UserError, match=said):
        import_platform(path)
