"""A path through patch panels, with a length for each segment."""

import pytest

from railwright.common.errors import UserError
from railwright.importers.cabling.resources import import_cabling


@pytest.fixture
def read(tmp_path):
    def drafts(titles, *rows):
        """The columns between the two ends. Each row is a cable of one leaf."""
        lines = (f"leaf-1,Ethernet{8 * n},{row},gpu-{n},eth1\n" for n, row in enumerate(rows))
        path = tmp_path / "cables.csv"
        path.write_text(f"Device,Port,{titles},Device,Port\n{''.join(lines)}")
        return import_cabling(path)

    return drafts


def meters(drafts):
    return [port.get("cableMeters") for port in drafts[1].spec["ports"]]


@pytest.mark.parametrize(
    ("titles", "row", "length"),
    [
        ("Length,Length2,Length3", "2 m,30 m,5 m", 37),
        ("Length 1,Length 2,Length 3,Length 4,Length 5", "1,2,3,4,5.5", 15.5),
        ("Length,Panel,Length,Panel,Length", "2,P1/07,30,P9/07,5", 37),
        ("Length,PP A,Port,Length.1,PP B,Port,Length.2", "2,P1,07,30,P9,07,5", 37),
        ("Segment 1 (m),Segment 2 (km),Seg3Length [ft]", "2,1.5,10", 1505.048),
        ("A patch length,Trunk length,B patch length", "0.1,0.2,0.3", 0.6),
        ("Length A,ODF,Length B", "2,odf-1,30", 32),
        ("Cable 1 (m),Cable 2 (m)", "2,30", 32),
        ("Length 1,Unit 1,Length 2,Unit 2", "2,m,2,km", 2002),
        ("Length 1,Length 2,Unit", "10,90,ft", 30.48),
        ("Length 1,Length 2,Length 3", "2,,5", 7),
        ("Length 1,Panel 1,Length 2,Panel 2,Length 3", "2,P1,0,-,5", 7),
        ("Length 1,Panel 1,Length 2,Panel 2,Length 3", ",,3,,n/a", 3),
        ("Length 1,Length 2", ",", None),
        ("Length 1,Length 2,Total length", "2,30,32", 32),
        ("Length 1,Length 2,Length", "2,30,32", 32),
        ("Length 1,Length 2,Total (m)", ",,32", 32),
        ("Length 1,Length 2,End-to-end length", "2,TBD,32", 32),
        ("Total length", "32", 32),
        ("Length", "2 + 30+5 m", 37),
        ("Length", "2 m + 1 km", 1002),
        ("Length,Prefix length,Max length (m),Wavelength,Farm", "3,31,100,850,east", 3),
        ("Trunk length", "30", None),
    ],
)
def test_a_path_is_as_long_as_its_segments(read, titles, row, length):
    assert meters(read(titles, row)) == [length]


def test_each_segment_has_its_unit_in_a_row_of_units(tmp_path):
    path = tmp_path / "cables.csv"
    path.write_text("From;To;Length 1;Length 2\n;;m;km\nleaf-1:Ethernet0;gpu-1:eth1;2,5;1\n")
    assert meters(import_cabling(path)) == [1002.5]


def test_a_path_that_lacks_a_segment_has_no_length_and_a_todo(read):
    drafts = read("Length,Panel,Length2,Panel,Length3", "2,P1,,P9,5", "2,,tbd,,", "2,P1,9,,")
    assert meters(drafts) == [None, None, 11]
    assert "lengths that lack a segment: rows 2, 3" in "".join(drafts[0].listing("TODO"))


@pytest.mark.parametrize(
    ("titles", "row", "words"),
    [
        ("Length 1,Length 2,Total length", "2,30,40", "it gives 40 m, and the segments add up to 32 m"),
        ("Length,Trunk length", "2,30", "if it is a segment too, number them all"),
        ("Length (m),Length (ft)", "3,10", "it says the same as column C"),
        ("A length,B length", "3,3", "or is another segment"),
        ("Length,Panel,Tray length", "2,P1,30", "column E (Tray length)"),
        ("Length,Length2 (yd)", "2,30", "column D (Length2 (yd))"),
        ("Length (ft),Length2", "10,90", "'90' has no unit"),
        ("Length", "2 + 1.5 km", "has a part with no unit"),
        ("Length 1,Length 2", "2,long", "column D (Length 2): 'long' is not a length"),
    ],
)  # fmt: skip
def test_a_length_in_doubt_is_refused(read, titles, row, words):
    with pytest.raises(UserError) as refused:
        read(titles, row)
    assert words in str(refused.value)
