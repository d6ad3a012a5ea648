"""Works out from a header which columns say what, and of which end of the cable."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from railwright.importers.cabling import lengths
from railwright.importers.cabling.lengths import Lengths
from railwright.importers.cabling.problems import Column
from railwright.importers.cabling.values import SPEED_UNITS


def _vocabulary(**meanings: str) -> dict[str, str]:
    return {word: meaning for meaning, words in meanings.items() for word in words.split()}


_SIDES = _vocabulary(
    A="a 1 from source src local near start origin",
    B="b z 2 to destination dest dst target remote far peer neighbor neighbour",
)
_KINDS = _vocabulary(
    Host="host node server nic hca",
    Switch="switch sw",
    Leaf="leaf tor",
    Spine="spine",
    External="external",
)
_OF_END = _vocabulary(
    device="device hostname system equipment",
    port="port interface intf iface if int termination",
    alias="alias",
    role="role tier",
    type="type kind",
    hwsku="hwsku sku model platform",
    addresses="address addresses ip ipv4",
    management="management mgmt",
    breakout="breakout",
    site="site",
    chassis="chassis",
)
_OF_CABLE = _vocabulary(
    speed="speed bandwidth rate",
    fabric="fabric",
    plane="plane",
    rail="rail",
    domain="domain",
    lossy="lossy",
    medium="medium media",
)
_FILLERS = {"side", "end", "cable", "link", "name", "number", "no", "of", "in", "s", "hw", "id"}
_KNOWN = [*_SIDES, *_KINDS, *_OF_END, *_OF_CABLE, *_FILLERS, *SPEED_UNITS]
_WORD = re.compile("|".join(sorted(filter(str.isalnum, _KNOWN), key=len, reverse=True)))
_PHRASES = {
    frozenset({"port", "alias"}): "alias",
    frozenset({"port", "speed"}): "speed",
    frozenset({"device", "role"}): "role",
    frozenset({"device", "type"}): "type",
    frozenset({"management", "addresses"}): "management",
}


class _Title(NamedTuple):
    column: Column
    says: str
    side: str
    kind: str
    unit: str


@dataclass
class EndColumns:
    """One device column, and those that go with it."""

    side: str
    kind: str
    """What its title says that the devices in it are, if anything."""
    columns: dict[str, Column]


@dataclass
class Header:
    ends: list[EndColumns] = field(default_factory=list)
    """A row fills two. There may be more, such as Node beside Peer switch."""
    of_cable: dict[str, Column] = field(default_factory=dict)
    of_switch: dict[str, Column] = field(default_factory=dict)
    """Those that name no end, and so speak of the row's first switch."""
    lengths: Lengths = field(default_factory=Lengths)
    speed_unit: str = ""
    unread: list[Column] = field(default_factory=list)
    clashes: list[tuple[Column, Column]] = field(default_factory=list)

    @property
    def has_ports(self) -> bool:
        return any({"port", "alias"} & end.columns.keys() for end in self.ends)

    def put(self, columns: dict[str, Column], says: str, column: Column) -> None:
        if (first := columns.setdefault(says, column)) != column:
            self.clashes.append((first, column))


def read_header(cells: Sequence[str]) -> Header:
    header, titles, of_length = Header(), [], []
    for column in (Column(place, " ".join(c.split())) for place, c in enumerate(cells) if c):
        if length := lengths.title_of(column):
            of_length.append(length)
        elif (title := _title(column)) and not _is_a_panels_port(title, cells):
            titles.append(title)
        else:
            header.unread.append(column)
    header.lengths = lengths.lengths_in(of_length, header.unread)
    header.unread += header.lengths.unread
    titles = [*_with_names_settled(titles)]
    header.ends = [
        EndColumns(t.side, t.kind, {"device": t.column}) for t in titles if t.says == "device"
    ]
    _share_out_ports(header, [title for title in titles if title.says == "port"])
    for title in titles:
        if title.says in _OF_CABLE.values():
            header.put(header.of_cable, title.says, title.column)
            header.speed_unit = title.unit or header.speed_unit
        elif title.says not in ("device", "port"):
            _attach(header, title, titles)
    kinds = {end.kind for end in header.ends}
    for end in header.ends:
        # `Switch A` and `Switch B` are any devices, and so is a `Host` beside no `Switch`.
        if len(kinds) == 1 or (end.kind == "Host" and kinds <= {"Host", ""}):
            end.kind = ""
    return header


def _is_a_panels_port(title: _Title, cells: Sequence[str]) -> bool:
    place, is_bare = title.column.place, title.says == "port" and not (title.side or title.kind)
    return is_bare and place > 0 and lengths.is_panel(cells[place - 1])


def _title(column: Column) -> _Title | None:
    """By its words in any order, with `StartPort` and `srcport` taken apart."""
    words: list[str] = []
    for run in re.findall(r"[^\W_]+", column.title.lower()[:100]):
        parts = _WORD.findall(run)
        if "".join(parts) != run or len(parts) > 3:
            return None
        words += parts
    meanings = frozenset(_OF_END.get(w) or _OF_CABLE[w] for w in words if w in _OF_END | _OF_CABLE)
    sides = {_SIDES[w] for w in words if w in _SIDES} or ({"B"} if "end" in words else set())
    kind = next((_KINDS[w] for w in words if w in _KINDS), "")
    unit = next((w for w in words if w in SPEED_UNITS), "")
    if meanings:
        says = min(meanings) if len(meanings) == 1 else _PHRASES.get(meanings, "")
    elif unit:
        says = "speed"
    elif {"nic", "hca"} & {*words}:
        says = "port"
    else:
        says = "device" if kind else ("name" if "name" in words else "device") if sides else ""
    is_devices_id = says in ("device", "name") and {"id", "number", "no"} & {*words}
    if not says or len(sides) > 1 or is_devices_id or (unit and says != "speed"):
        return None
    return _Title(column, says, min(sides, default=""), kind, unit)


def _with_names_settled(titles: list[_Title]) -> Iterator[_Title]:
    """Beside `side_a_device`, NetBox's `side_a_name` is the port."""
    named = {title.side for title in titles if title.says == "device"}
    for title in titles:
        says = "port" if title.side in named else "device"
        yield title._replace(says=says) if title.says == "name" else title


def _fits(title: _Title, end: EndColumns) -> bool:
    is_kind = title.kind in ("", end.kind) or (not end.kind and bool(title.side))
    return is_kind and (title.side or "A") == (end.side or "A")


def _share_out_ports(header: Header, ports: list[_Title]) -> None:
    """By side and kind, and then in order, which serves `Device, Port, Device, Port`."""
    left = []
    for title in sorted(ports, key=lambda title: (not title.kind, not title.side)):
        fitting = [e for e in header.ends if _fits(title, e) and "port" not in e.columns]
        if len(ports) == 1:
            fitting.sort(key=lambda end: end.kind in ("Host", "External"))
        is_shared = title.side == "B" and sum(t.side == "B" and not t.kind for t in ports) == 1
        for end in fitting if is_shared else fitting[:1]:
            end.columns["port"] = title.column
        left += [] if fitting else [title]
    for title in left:
        portless = [e for e in header.ends if "port" not in e.columns and not title.side]
        rivals = [end for end in header.ends if _fits(title, end)]
        if portless or rivals:
            header.put((portless or rivals)[0].columns, "port", title.column)
        elif header.ends and title.kind == "Host":
            header.put(header.ends[-1].columns, "nic", title.column)
        else:
            header.unread.append(title.column)


def _attach(header: Header, title: _Title, titles: list[_Title]) -> None:
    alike = [other for other in titles if other[1:] == title[1:]]
    if title.side or title.kind:
        ends = [end for end in header.ends if _fits(title, end)]
    elif len(alike) == len(header.ends):
        ends = [header.ends[alike.index(title)]]
    elif title.says in ("role", "alias"):
        ends = [end for end in header.ends if not end.side and end.kind != "Host"][:1]
    elif title.says == "type":  # The cable's.
        ends = []
    else:
        header.put(header.of_switch, title.says, title.column)
        return
    for end in ends:
        header.put(end.columns, title.says, title.column)
    if not ends:
        header.unread.append(title.column)
