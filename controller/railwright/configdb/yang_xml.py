"""A configuration as YANG instance data. XML, like CONFIG_DB, leaves values untyped."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from railwright.configdb.config import Config, Entry
from railwright.configdb.secrecy import shown_name
from railwright.configdb.yang_schema import Node, TableShape

# The lists that SONiC's converter also takes as one string, and what it splits them at.
_JOINED = {
    "BGP_ALLOWED_PREFIXES": (",", {"prefixes_v4", "prefixes_v6"}),
    "BUFFER_PORT_EGRESS_PROFILE_LIST": (",", {"profile_list"}),
    "BUFFER_PORT_INGRESS_PROFILE_LIST": (",", {"profile_list"}),
    "MIRROR_SESSION": (",", {"src_ip"}),
    "NTP": (";", {"src_intf"}),
    "PORT": (",", {"adv_interface_types", "adv_speeds"}),
}
_ESCAPES = {ord(character): f"&#{ord(character)};" for character in "<>&\n\r"}
_ILLEGAL = re.compile(r"[^\t\n\r -\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")


class Place(NamedTuple):
    table: str
    key: str = ""
    field: str = ""

    def __str__(self) -> str:
        key = self.key and shown_name(self.table, self.key)
        return f"{self.table}|{key} {self.field}".rstrip("| ")


class Instance:
    """The XML, with one field to a line, so that libyang's line numbers identify fields."""

    def __init__(
        self, config: Config, shapes: Mapping[str, TableShape], *, is_202505: bool
    ) -> None:
        self.errors: list[tuple[Place, str]] = []
        """What could not be written as XML, and is left out."""
        self.lines: list[tuple[Place, str]] = []
        self._is_202505 = is_202505
        modules: dict[tuple[str, str], list[Node]] = {}
        for shape in (shapes[table] for table in config if table in shapes):
            modules.setdefault((shape.module, shape.namespace), []).append(shape.node)
        for (module, namespace), tables in modules.items():
            self.lines.append((Place(module), f'<{module} xmlns="{namespace}">'))
            for table in tables:
                self.lines.append((Place(table.name), f"<{table.name}>"))
                for key, entry in config[table.name].items():
                    self._entry(Place(table.name, key), table, entry)
                self.lines.append((Place(table.name), f"</{table.name}>"))
            self.lines.append((Place(module), f"</{module}>"))

    def __str__(self) -> str:
        return "\n".join(line for _, line in self.lines)

    def _entry(self, place: Place, table: Node, entry: Entry) -> None:
        node = self._node_for(place, table, entry)
        if node is None or not self._is_text(place, place.key):
            return
        keys = "".join(map(_leaf, node.keys, place.key.split("|")))
        self.lines.append((place, f"<{node.name}>{keys}"))
        rows = node.of_kind("list") if node.kind == "list" else []
        for field, value in entry.items():
            at = Place(place.table, place.key, field)
            if rows:
                self._map_row(at, rows[0], value)
            elif field not in node.members:
                self.errors.append((at, "the models have no such field; remove it"))
            elif self._is_202505 and node.members[field].is_lost_by_202505:
                self.errors.append((at, "202505 cannot load this field of its models; remove it"))
            else:
                values = self._values(at, node.members[field], value)
                self.lines += [(at, _leaf(field, v)) for v in values if self._is_text(at, v)]
        self.lines.append((place, f"</{node.name}>"))

    def _node_for(self, place: Place, table: Node, entry: Entry) -> Node | None:
        """Chooses among a table's lists by the number of parts in the key and by the fields."""
        named, lists = table.of_kind("container"), table.of_kind("list")
        if container := next((node for node in named if node.name == place.key), None):
            return container
        if len(lists) == 1 and lists[0].name != f"{table.name}_LIST":
            self.errors.append((place, "SONiC cannot load this table's model; remove the entry"))
            return None
        if fitting := [node for node in lists if len(node.keys) == place.key.count("|") + 1]:
            return max(fitting, key=lambda node: len(entry.keys() & node.members.keys()))
        forms = [node.name for node in named] + ["|".join(node.keys).upper() for node in lists]
        self.errors.append((place, f"the key must be {' or '.join(forms)}; correct or remove it"))
        return None

    def _map_row(self, at: Place, row: Node, value: str | list[str]) -> None:
        """Writes one field of a map, such as DSCP to traffic class, as an item of an inner list."""
        if isinstance(value, list):
            self.errors.append((at, "must be one value, not a list"))
        elif self._is_text(at, at.field + value):
            pair = _leaf(row.keys[0], at.field) + _leaf([*row.members][-1], value)
            self.lines.append((at, f"<{row.name}>{pair}</{row.name}>"))

    def _values(self, at: Place, node: Node, value: str | list[str]) -> list[str]:
        separator, joined = _JOINED.get(at.table, ("", set()))
        if isinstance(value, str) and node.kind == "leaf":
            return [value]
        if isinstance(value, str) and at.field in joined:
            value = [item.strip() for item in value.split(separator)]
        if isinstance(value, str):
            problem = "must be a list"
        elif node.kind != "leaf-list":
            problem = "must be one value, not a list"
        elif not self._is_202505 and not node.has_default:
            return [*filter(None, value)]  # Redis holds an empty list as one empty item.
        elif value:
            return value
        else:
            problem = "an empty list is refused; remove the field"
        self.errors.append((at, problem))
        return []

    def _is_text(self, at: Place, text: str) -> bool:
        if illegal := _ILLEGAL.search(text):
            self.errors.append((at, "holds a control character; remove it"))
        return not illegal


def _leaf(name: str, text: str) -> str:
    return f"<{name}>{text.translate(_ESCAPES)}</{name}>"
