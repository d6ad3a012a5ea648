"""Parses the nodes, edges and attributes of Graphviz's DOT language.

Graphviz's own parser would silently lose cables: it reads a bare `leaf-1` as two nodes, and keeps
only one edge between two devices in a `strict` graph. It also gives no line numbers.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple, NoReturn

from railwright.api.limits import NESTING
from railwright.importers.cabling.problems import Problems, quoted

Attributes = dict[str, str]

_SPACE = r"(?:\s++|(?:\#|//)[^\n]*+|/\*.*?\*/)*+"
_STRING = r'"(?:[^"\\]++|\\.)*+"'
_BARE = r"-?[\w.]++(?:[-/][\w.]++)*+"
_TOKEN = re.compile(
    rf"{_SPACE}(?:(?P<string>{_STRING})|(?P<bare>{_BARE})|(?P<mark>--|->|.|\Z))", re.DOTALL
)
_OPENING = re.compile(
    rf"{_SPACE}(?:strict\b{_SPACE})?(?:di)?graph\b{_SPACE}(?:{_STRING}|{_BARE})?{_SPACE}\{{",
    re.DOTALL | re.IGNORECASE,
)
_KEYWORDS = {"strict", "graph", "digraph", "subgraph", "node", "edge"}
_ONE_EDGE = 'write an edge for each cable, like "leaf-1":"Ethernet0" -- "gpu-1":"eth1"'


class Edge(NamedTuple):
    line: int
    tail: tuple[str, str]
    """The node and its port."""
    head: tuple[str, str]
    attributes: Attributes


class _Token(NamedTuple):
    kind: str
    """`name`, a keyword or a mark. Empty at the end of the file."""
    text: str
    line: int


def is_dot(text: str) -> bool:
    return bool(_OPENING.match(text))


class Graph:
    def __init__(self, text: str, problems: Problems) -> None:
        self.nodes: dict[str, Attributes] = {}
        self.edges: list[Edge] = []
        self._problems = problems
        self._tokens = _tokens(text)
        self._next = next(self._tokens)
        self._accept("strict")
        if not self._accept("digraph"):
            self._expect("graph", "`graph`")
        self._block({}, {}, 1)
        self._accept(";")
        self._expect("", "the end of the file, since it holds one graph")

    def _block(self, of_nodes: Attributes, of_edges: Attributes, depth: int) -> None:
        """Parses a graph or subgraph, whose default attributes last until its closing brace."""
        if depth > NESTING:
            self._refuse(f"subgraphs nest more than {NESTING} deep", "flatten them")
        self._accept("name")
        self._expect("{", "'{'")
        while not self._accept("}"):
            if self._accept("node"):
                of_nodes = of_nodes | self._attributes()
            elif self._accept("edge"):
                of_edges = of_edges | self._attributes()
            elif self._accept("graph"):
                self._attributes()
            elif self._accept("subgraph") or self._next.kind == "{":
                self._block(of_nodes, of_edges, depth + 1)
                if self._next.kind in ("--", "->"):
                    self._refuse("an edge from a subgraph has no port", _ONE_EDGE)
            elif not self._accept(";"):
                self._statement(of_nodes, of_edges)

    def _statement(self, of_nodes: Attributes, of_edges: Attributes) -> None:
        name = self._name("a device or '}'")
        if self._accept("="):  # A graph attribute, such as PTM's BFD templates.
            self._name("a value")
            return
        ends, lines = [self._end(name, of_nodes)], []
        while self._accept(","):
            ends.append(self._end(self._name("a device"), of_nodes))
        while self._next.kind in ("--", "->"):
            lines.append(self._take().line)
            if self._next.kind in ("{", "subgraph") or len(ends) > len(lines):
                self._refuse("the edge has several devices at one end", _ONE_EDGE)
            ends.append(self._end(self._name("a device"), of_nodes))
        attributes = self._attributes()
        for node, _ in () if lines else ends:
            self.nodes[node].update(attributes)
        for at, tail, head in zip(lines, ends, ends[1:], strict=False):
            self.edges.append(Edge(at, tail, head, of_edges | attributes))

    def _end(self, name: str, defaults: Attributes) -> tuple[str, str]:
        port = self._name("a port") if self._accept(":") else ""
        if self._accept(":"):
            self._name("a compass point")
        if name not in self.nodes:
            self.nodes[name] = dict(defaults)
        return name, port

    def _attributes(self) -> Attributes:
        found = {}
        while self._accept("["):
            while not self._accept("]"):
                name = self._name("an attribute or ']'")
                self._expect("=", f"'=' after {quoted(name)}")
                found[name] = self._name("a value")
                _ = self._accept(",") or self._accept(";")
        return found

    def _name(self, what: str) -> str:
        parts = [self._expect("name", what).text]
        while self._accept("+"):
            parts.append(self._expect("name", what).text)
        return "".join(parts).strip()

    def _take(self) -> _Token:
        taken, self._next = self._next, next(self._tokens, self._next)
        return taken

    def _accept(self, kind: str) -> bool:
        return self._next.kind == kind and bool(self._take())

    def _expect(self, kind: str, what: str) -> _Token:
        if self._next.kind != kind:
            found = quoted(self._next.text) if self._next.kind else "the end of the file"
            hint = 'correct it; a name goes between two plain quotation marks, like "leaf-1"'
            self._refuse(f"it has {found} where DOT needs {what}", hint)
        return self._take()

    def _refuse(self, problem: str, hint: str) -> NoReturn:
        self._problems.of_row(self._next.line, problem, hint)
        raise self._problems.error()


def _tokens(text: str) -> Iterator[_Token]:
    line, counted, at = 1, 0, 0
    while found := _TOKEN.match(text, at):
        kind = found.lastgroup or ""
        word, start, at = found[kind], found.start(kind), found.end()
        line, counted = line + text.count("\n", counted, start), start
        if kind == "string":
            yield _Token("name", re.sub(r'\\\r?\n|\\(?=")', "", word[1:-1]), line)
        elif kind == "bare":
            yield _Token(word.lower() if word.lower() in _KEYWORDS else "name", word, line)
        elif word == "<" and (end := _end_of_html(text, start)):
            yield _Token("name", text[at : end - 1], line)
            at = end
        else:
            yield _Token(word, word, line)


def _end_of_html(text: str, start: int) -> int:
    depth = 0
    for bracket in re.compile("[<>]").finditer(text, start):
        if not (depth := depth + (1 if bracket[0] == "<" else -1)):
            return bracket.end()
    return 0
