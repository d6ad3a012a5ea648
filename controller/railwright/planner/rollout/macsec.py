"""Keeps both ends of a MACsec change in one batch, since a link is dead while its ends differ."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace

from railwright.compiler.features.macsec import FEATURE, PROFILES, is_prerequisite, profile_on
from railwright.configdb.config import Entry, Key, lookup
from railwright.configdb.limits import is_up
from railwright.planner.context import SwitchContext
from railwright.planner.static.feature_changes import FeatureChange
from railwright.topology.cabling import PortId


def awaited_ends(context: SwitchContext, feature: FeatureChange) -> dict[Key, PortId]:
    """Returns the far end of each link that the change would break if it were made alone."""
    topology, switch = context.topology, context.switch
    awaited = {}
    for key, entry in feature.edits.items():
        if key.table != "PORT" or profile_on(entry) == profile_on(lookup(feature.config, key)):
            continue
        port = PortId(switch, key.name)
        far = topology.far_end(port) if port in topology.ports else None
        if far and is_up(feature.config, key.name) and topology.switches[far.switch].spec.forwards:
            view = context.allocator.views[far.switch]
            theirs = profile_on(lookup(view.config, Key("PORT", far.name)))
            is_known = view.was_read and not view.read_error
            if not is_known or (is_up(view.config, far.name) and theirs != profile_on(entry)):
                awaited[key] = far
    return awaited


def parts(
    context: SwitchContext, features: Iterable[FeatureChange], interrupted: Collection[str]
) -> list[FeatureChange]:
    """Returns the part of each feature that can be sent while `interrupted` is also interrupted."""
    found = []
    for feature in features:
        ends = awaited_ends(context, feature)
        held = {key for key, far in ends.items() if far.switch not in interrupted}
        if not held:
            found.append(feature)
        elif edits := {k: e for k, e in feature.edits.items() if not _waits(k, e, held)}:
            interrupts = feature.interrupted_by(edits)
            found.append(replace(feature, edits=edits, interrupts=interrupts))
    return found


def is_ahead(context: SwitchContext, feature: FeatureChange) -> bool:
    """Whether its next Set would bind a port to a profile that the far end may yet refuse."""
    ends, views = awaited_ends(context, feature), context.allocator.views
    return any(
        (name := profile_on(feature.edits[key]))
        and name not in views[ends[key].switch].config.get(PROFILES, {})
        for key in (ends.keys() & feature.first_set().keys() if ends else ())
    )


def mates(
    context: SwitchContext,
    features: list[FeatureChange],
    candidates: dict[str, list[FeatureChange]],
) -> Iterator[str]:
    """Yields the switches that could make the matching change on all their shared links."""
    agrees: dict[str, bool] = {}
    for feature in features:
        for key, far in awaited_ends(context, feature).items():
            end, wanted = Key("PORT", far.name), profile_on(feature.edits[key])
            theirs = (other.edits for other in candidates.get(far.switch, ()))
            follows = any(end in edits and profile_on(edits[end]) == wanted for edits in theirs)
            agrees[far.switch] = agrees.get(far.switch, True) and follows
    return (name for name, follows in agrees.items() if follows)


def _waits(key: Key, entry: Entry | None, held: Collection[Key]) -> bool:
    """Whether an edit must wait. A held port needs its old profile and the MACsec container."""
    is_macsecs = key == FEATURE or key.table == PROFILES
    return key in held or (is_macsecs and not is_prerequisite(key, entry))
