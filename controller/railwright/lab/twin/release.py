"""The differences between the simulated SONiC releases."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Release:
    version: str

    def __post_init__(self) -> None:
        if self.version not in VERSIONS:
            raise ValueError(f"cannot simulate SONiC {self.version}: choose {', '.join(VERSIONS)}")

    @property
    def creates_missing_tables(self) -> bool:
        """A key may be added to a table that does not exist yet."""
        return self.version >= "202511"

    @property
    def follows_cable_length(self) -> bool:
        """The buffer manager reacts to a changed cable length."""
        return self.version >= "202511"

    @property
    def batches_moves(self) -> bool:
        """The GCU writes related keys and fields in one move."""
        return self.version >= "202605"

    @property
    def takes_empty_lists(self) -> bool:
        """Validation passes an empty list, unless its model has a default."""
        return self.version >= "202605"

    @property
    def loads_shared_lists(self) -> bool:
        """Validation recognises lists in a YANG grouping, such as a neighbour's route maps."""
        return self.version >= "202511"

    @property
    def reports_absent_keys(self) -> bool:
        """A Get of an absent key is NOT_FOUND, not an empty object."""
        return self.version >= "202605"

    @property
    def serves_watermark_paths(self) -> bool:
        """`Queues` has `:periodic` keys, and there is a path to the priority groups."""
        return self.version >= "202511"

    @property
    def serves_rule_paths(self) -> bool:
        return self.version >= "202511"

    @property
    def loads_name_maps_once(self) -> bool:
        """Even a map that was empty at the first request is never read again."""
        return self.version >= "202605"

    @property
    def polls_past_absences(self) -> bool:
        """A POLL skips a path that has no value. Earlier releases stop answering."""
        return self.version >= "202605"

    @property
    def limits_responses(self) -> bool:
        return self.version >= "202605"


VERSIONS = ("202505", "202511", "202605")
