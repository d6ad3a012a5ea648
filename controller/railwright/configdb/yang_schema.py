"""Reads each table's shape from YANG source, since libyang's binding does not expose it."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace

_TOKENS = re.compile(
    r"""//[^\n]* | /\*.*?\*/
      | (?P<mark>[;{}]) | "(?P<double>(?:\\.|[^\\"])*)" | '(?P<single>[^']*)'
      | (?P<bare>[^\s;{}"']+)""",
    re.DOTALL | re.VERBOSE,
)
_DATA = ("container", "list", "leaf", "leaf-list")


@dataclass
class Clause:
    """A YANG statement as written."""

    keyword: str
    argument: str = ""
    inner: list["Clause"] = field(default_factory=list)

    def all(self, keyword: str) -> list["Clause"]:
        return [clause for clause in self.inner if clause.keyword == keyword]

    def get(self, keyword: str) -> str:
        return next((clause.argument for clause in self.all(keyword)), "")

    def everywhere(self, keyword: str) -> Iterator["Clause"]:
        for clause in self.inner:
            if clause.keyword == keyword:
                yield clause
            yield from clause.everywhere(keyword)


@dataclass(frozen=True)
class Node:
    """A container, list, leaf or leaf-list, with its groupings and choices flattened."""

    kind: str
    name: str
    keys: tuple[str, ...]
    has_default: bool
    members: dict[str, "Node"]
    """The child nodes, without the keys."""
    is_lost_by_202505: bool = False
    """202505's converter keeps only the leaves that are direct children of a grouping."""

    def of_kind(self, kind: str) -> list["Node"]:
        return [node for node in self.members.values() if node.kind == kind]


@dataclass(frozen=True)
class TableShape:
    module: str
    namespace: str
    node: Node


def read_module(source: str) -> Clause:
    """Parses a YANG module. The source must already have been accepted by libyang."""
    open_clauses, words = [Clause("")], list[str]()
    for token in _TOKENS.finditer(source):
        if token["mark"] == "}":
            open_clauses.pop()
        elif token["mark"]:
            clause, words = Clause(words[0], "".join(words[1:])), []
            open_clauses[-1].inner.append(clause)
            open_clauses += [clause] if token["mark"] == "{" else []
        elif token.lastgroup and token["bare"] != "+":
            words.append(token[token.lastgroup])
    return open_clauses[0].inner[0]


def table_shapes(clauses: Iterable[Clause]) -> dict[str, TableShape]:
    """SONiC's tables are the containers inside a container that is named after its module."""
    modules = {module.argument: module for module in clauses}
    return {
        table.name: TableShape(name, module.get("namespace"), table)
        for name, module in modules.items()
        for top in module.all("container")
        if top.argument == name
        for table in _nodes(top, module, modules)
        if table.kind == "container"
    }


def _nodes(parent: Clause, module: Clause, modules: Mapping[str, Clause]) -> Iterator[Node]:
    for clause in parent.inner:
        if clause.keyword in ("choice", "case"):
            yield from _nodes(clause, module, modules)
        elif clause.keyword == "uses":
            prefix, _, name = clause.argument.rpartition(":")
            imported = {i.get("prefix"): i.argument for i in module.all("import")}
            home = modules.get(imported.get(prefix, ""), module)
            for grouping in home.everywhere("grouping"):
                if grouping.argument == name:
                    leaves = {leaf.argument for leaf in grouping.all("leaf")}
                    for node in _nodes(grouping, home, modules):
                        yield replace(node, is_lost_by_202505=node.name not in leaves)
        elif clause.keyword in _DATA:
            keys = tuple(clause.get("key").split())
            members = {n.name: n for n in _nodes(clause, module, modules) if n.name not in keys}
            yield Node(clause.keyword, clause.argument, keys, bool(clause.all("default")), members)
