"""What differs between two Inventories, so that the operator reconciles only what may change."""

from collections.abc import Set
from functools import cached_property

from railwright.api.base import Ref, Resource
from railwright.api.intent import FabricIntent
from railwright.topology.changes import Changes
from railwright.topology.inventory import Inventory


class Edit:
    def __init__(self, before: Inventory | None, after: Inventory) -> None:
        """With no `before`, it affects everything."""
        self._before, self._after = before, after

    @cached_property
    def refs(self) -> set[Ref]:
        """The resources that were added, edited or removed, or whose validation results differ."""
        before, after = self._before, self._after
        if not before:
            return after.resources.items.keys() | after.resources.broken
        old, new = before.resources.items, after.resources.items
        refs = {ref for ref, item in new.items() if _differ(old.get(ref), item)}
        refs |= (old.keys() - new.keys()) | (before.resources.broken ^ after.resources.broken)
        with_errors = {error.ref for error in (*before.errors, *after.errors) if error.ref}
        refs.update(ref for ref in with_errors if before.errors_of(ref) != after.errors_of(ref))
        ignored = before.superseded.keys() ^ after.superseded.keys()
        return refs.union(Ref("Switch", name) for name in ignored)

    @cached_property
    def is_local(self) -> bool:
        """Whether it affects only some Switches and their nodes, in every fabric."""
        is_switches = bool(self._before) and all(ref.kind == "Switch" for ref in self.refs)
        return is_switches and all(edit.is_local for edit in self._of_fabrics)

    @property
    def alters_cabling(self) -> bool:
        return not self.is_local or any(edit.alters_cabling for edit in self._of_fabrics)

    @cached_property
    def _of_fabrics(self) -> list["FabricEdit"]:
        return [self.of(fabric) for fabric in self._after.topologies]

    def of(self, fabric: str) -> "FabricEdit":
        before, after = self._before, self._after
        if not before or fabric not in before.topologies:
            return FabricEdit()
        old, new = before.topologies[fabric], after.topologies[fabric]
        others = {ref for ref in self.refs if ref.kind != "Switch"}
        others -= {Ref("Fabric", name) for name in after.topologies if name != fabric}
        if (
            others
            or before.resources.broken != after.resources.broken
            or (old.gates, old.enforces, old.renamed) != (new.gates, new.enforces, new.renamed)
            or (changes := Changes(old, new)).is_fabric_wide
            or old.prefixes != new.prefixes
            or ((old.long_links or new.long_links) and changes.alters_paths)
        ):
            return FabricEdit()
        return FabricEdit(changes, {ref.name for ref in self.refs if ref.kind == "Switch"})


class FabricEdit:
    """What an edit may affect in one fabric. With no `changes`, that is everything."""

    def __init__(self, changes: Changes | None = None, switches: Set[str] = frozenset()) -> None:
        self._changes = changes
        self._switches = switches if changes is None else switches | changes.switches
        self.is_local = changes is not None

    def affects_switch(self, name: str) -> bool:
        return not self.is_local or name in self._switches

    def affects_node(self, name: str) -> bool:
        return self._changes is None or self._changes.affects_node(name)

    def affects_intent(self, intent: FabricIntent | None) -> bool:
        """Whether the intent may resolve to other ports, or those ports may differ."""
        return (
            not intent
            or self._changes is None
            or any(self._changes.affects_hosts_on(held.switch) for held in intent.status.holdings)
            or any(self.affects_node(member.node) for member in intent.spec.members)
        )

    @property
    def alters_cabling(self) -> bool:
        return self._changes is None or self._changes.alters_cabling

    @property
    def alters_paths(self) -> bool:
        return self._changes is None or self._changes.alters_paths


def _differ(old: Resource | None, new: Resource) -> bool:
    """Leaves out the status, and the metadata that changes with it."""
    if old is None or old is new:
        return old is None

    def declared(item: Resource) -> tuple[object, ...]:
        metadata = item.metadata
        version = metadata.uid, metadata.generation, metadata.deletion_timestamp
        return version, metadata.labels, vars(item)["spec"]

    return declared(old) != declared(new)
