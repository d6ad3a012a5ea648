"""The differences between the simulated SONiC releases."""

from dataclasses import dataclass

VERSIONS = ("202505", "202511", "202605")


@dataclass(frozen=True)
class _Since:
    """A property of a Release that is true from this version on."""

    version: str

    def __get__(self, release: "Release", _: type) -> bool:
        return release.version >= self.version


@dataclass(frozen=True)
class Release:
    version: str

    creates_missing_tables = _Since("202511")
    """A key may be added to a table that does not exist yet."""
    follows_cable_length = _Since("202511")
    """The buffer manager reacts to a changed cable length."""
    batches_moves = _Since("202605")
    """The GCU writes related keys and fields in one move."""
    takes_empty_lists = _Since("202605")
    """Validation passes an empty list, unless its model has a default."""
    loads_shared_lists = _Since("202511")
    """Validation recognises lists in a YANG grouping, such as a neighbour's route maps."""
    reports_absent_keys = _Since("202605")
    """A Get of an absent key is NOT_FOUND, not an empty object."""
    serves_watermark_paths = _Since("202511")
    """`Queues` has `:periodic` keys, and there is a path to the priority groups."""
    serves_rule_paths = _Since("202511")
    loads_name_maps_once = _Since("202605")
    """Even a map that was empty at the first request is never read again."""
    polls_past_absences = _Since("202605")
    """A POLL skips a path that has no value. Earlier releases stop answering."""
    limits_responses = _Since("202605")

    def __post_init__(self) -> None:
        if self.version not in VERSIONS:
            raise ValueError(f"cannot simulate SONiC {self.version}: choose {', '.join(VERSIONS)}")
