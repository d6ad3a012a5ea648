"""Infers from a header what each column means, and which end of the cable it describes."""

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
    portChannel="lag",
    channel="channel",
    routed="routed",
)
_OF_CABLE = _vocabulary(
    speed="speed bandwidth rate",
    fabric="fabric",
    plane="plane",
    rail="rail",
    domain="domain",
    lossy="lossy",
    unnumbered="unnumbered",
    medium="medium media",
)
_FILLERS = {"side", "end", "cable", "link", "name", "number", "no", "of", "in", "s", "hw", "id"}
_KNOWN = [*_SIDES, *_KINDS, *_OF_END, *_OF_CABLE, *_FILLERS, *SPEED_UNITS]
_WORD = re.compile("|".join(sorted(filter(str.isalnum, _KNOWN), key=len, reverse=True)))
_PHRASES = {
    frozenset({"port", "alias"}): "alias",
    frozenset({"port", "channel"}): "portChannel",
    frozenset({"port", "routed"}): "interface",
    frozenset({"port", "speed"}): "speed",
    frozenset({"device", "role"}): "role",
    frozenset({"device", "type"}): "type",
    frozenset({"management", "addresses"}): "management",
}
_ONLY_IN_PHRASES = {"channel", "routed"}


class _Title(NamedTuple):
    column: Column
    meaning: str
    side: str
    kind: str
    unit: str


@dataclass
class EndColumns:
    """A device column, and the other columns that describe the same end."""

    side: str
    kind: str
    """The kind of device that its title implies, if any."""
    columns: dict[str, Column]


@dataclass
class Header:
    ends: list[EndColumns] = field(default_factory=list)
    """Each row fills two. A header may have more, such as Node beside Peer switch."""
    of_cable: dict[str, Column] = field(default_factory=dict)
    of_switch: dict[str, Column] = field(default_factory=dict)
    """The columns that name no end, and so describe the row's first switch."""
    lengths: Lengths = field(default_factory=Lengths)
    speed_unit: str = ""
    unread: list[Column] = field(default_factory=list)
    clashes: list[tuple[Column, Column]] = field(default_factory=list)

    @property
    def has_ports(self) -> bool:
        return any({"port", "alias"} & end.columns.keys() for end in self.ends)

    def put(self, columns: dict[str, Column], meaning: str, column: Column) -> None:
        if (first := columns.setdefault(meaning, column)) != column:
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
    titles = [*_with_names_resolved(titles)]
    header.ends = [
        EndColumns(t.side, t.kind, {"device": t.column}) for t in titles if t.meaning == "device"
    ]
    _assign_ports(header, [title for title in titles if title.meaning == "port"])
    for title in titles:
        if title.meaning in _OF_CABLE.values():
            header.put(header.of_cable, title.meaning, title.column)
            header.speed_unit = title.unit or header.speed_unit
        elif title.meaning not in ("device", "port"):
            _attach(header, title, titles)
    kinds = {end.kind for end in header.ends}
    for end in header.ends:
        # `Switch A` and `Switch B` may hold any device, as may `Host` if there is no `Switch`.
        if len(kinds) == 1 or (end.kind == "Host" and kinds <= {"Host", ""}):
            end.kind = ""
    return header


def _is_a_panels_port(title: _Title, cells: Sequence[str]) -> bool:
    place, is_bare = title.column.place, title.meaning == "port" and not (title.side or title.kind)
    return is_bare and place > 0 and lengths.is_panel(cells[place - 1])


def _title(column: Column) -> _Title | None:
    """Interprets a title by its words in any order, splitting `StartPort` and `srcport`."""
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
        is_alone = len(meanings) == 1 and meanings.isdisjoint(_ONLY_IN_PHRASES)
        meaning = min(meanings) if is_alone else _PHRASES.get(meanings, "")
    elif unit:
        meaning = "speed"
    elif {"nic", "hca"} & {*words}:
        meaning = "port"
    else:
        meaning = "device" if kind else ("name" if "name" in words else "device") if sides else ""
    is_devices_id = meaning in ("device", "name") and {"id", "number", "no"} & {*words}
    if not meaning or len(sides) > 1 or is_devices_id or (unit and meaning != "speed"):
        return None
    return _Title(column, meaning, min(sides, default=""), kind, unit)


def _with_names_resolved(titles: list[_Title]) -> Iterator[_Title]:
    """Resolves `name` columns. Beside `side_a_device`, NetBox's `side_a_name` is the port."""
    named = {title.side for title in titles if title.meaning == "device"}
    for title in titles:
        meaning = "port" if title.side in named else "device"
        yield title._replace(meaning=meaning) if title.meaning == "name" else title


def _fits(title: _Title, end: EndColumns) -> bool:
    is_kind = title.kind in ("", end.kind) or (not end.kind and bool(title.side))
    return is_kind and (title.side or "A") == (end.side or "A")


def _assign_ports(header: Header, ports: list[_Title]) -> None:
    """Assigns port columns by side and kind, then in order, as in `Device, Port, Device, Port`."""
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
    elif title.meaning in ("role", "alias"):
        ends = [end for end in header.ends if not end.side and end.kind != "Host"][:1]
    elif title.meaning == "type":  # The cable's type.
        ends = []
    else:
        header.put(header.of_switch, title.meaning, title.column)
        return
    for end in ends:
        header.put(end.columns, title.meaning, title.column)
    if not ends:
        header.unread.append(title.column)
