"""Matches a host's name to the cabling's, where only one of the two has the domain."""

from collections import defaultdict
from collections.abc import Collection


class NodeNames:
    def __init__(self, cabled: Collection[str]) -> None:
        self._cabled = cabled
        self._longer: dict[str, list[str]] = defaultdict(list)
        for name in cabled:
            for stem in stems(name):
                self._longer[stem].append(name)

    def candidates(self, node: str) -> list[str]:
        """Returns the cabled nodes that the name may mean. Two different domains never match."""
        same = next((name for name in (node, *stems(node)) if name in self._cabled), None)
        return [same] if same else sorted(self._longer.get(node, ()))

    def related(self, node: str) -> list[str]:
        """Returns the candidates, and the names that add a domain even if another matches."""
        return sorted({*self.candidates(node), *self._longer.get(node, ())})

    def find(self, node: str) -> str | None:
        found = self.candidates(node)
        return found[0] if len(found) == 1 else None


def stems(name: str) -> list[str]:
    """Returns `a.b` and `a` for `a.b.c`."""
    labels = name.split(".")
    return [".".join(labels[:count]) for count in range(len(labels) - 1, 0, -1)]
