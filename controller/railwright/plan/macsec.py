"""A link passes nothing while its ends differ in MACsec, so they change in one batch."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace

from railwright.compiler.macsec import FEATURE, PROFILES, is_prerequisite, profile_on
from railwright.configdb.config import Entry, Key, lookup
from railwright.configdb.limits import is_up
from railwright.fabric.topology import PortId
from railwright.plan.outlook import Outlook
from railwright.plan.sections import Section


def awaited_ends(outlook: Outlook, section: Section) -> dict[Key, PortId]:
    """For each port whose link the section would break on its own, the far end."""
    topology, switch = outlook.topology, outlook.target.switch
    awaited = {}
    for key, entry in section.edits.items():
        if key.table != "PORT" or profile_on(entry) == profile_on(lookup(section.config, key)):
            continue
        port = PortId(switch, key.name)
        far = topology.far_end(port) if port in topology.ports else None
        if far and is_up(section.config, key.name) and topology.switches[far.switch].spec.forwards:
            view = outlook.grants.views[far.switch]
            theirs = profile_on(lookup(view.config, Key("PORT", far.name)))
            is_known = view.was_read and not view.read_error
            if not is_known or (is_up(view.config, far.name) and theirs != profile_on(entry)):
                awaited[key] = far
    return awaited


def parts(outlook: Outlook, sections: Iterable[Section], company: Collection[str]) -> list[Section]:
    """What can go of each section, while the switches in `company` are being interrupted too."""
    found = []
    for section in sections:
        ends = awaited_ends(outlook, section)
        held = {key for key, far in ends.items() if far.switch not in company}
        if not held:
            found.append(section)
        elif edits := {k: e for k, e in section.edits.items() if not _waits(k, e, held)}:
            interrupts = section.interrupted_by(edits)
            found.append(replace(section, edits=edits, interrupts=interrupts))
    return found


def is_ahead(outlook: Outlook, section: Section) -> bool:
    """Whether its next Set would bind a port to a profile that the far end may yet refuse."""
    ends, views = awaited_ends(outlook, section), outlook.grants.views
    return any(
        (name := profile_on(section.edits[key]))
        and name not in views[ends[key].switch].config.get(PROFILES, {})
        for key in (ends.keys() & section.first_set().keys() if ends else ())
    )


def mates(
    outlook: Outlook, sections: list[Section], able: dict[str, list[Section]]
) -> Iterator[str]:
    """The switches that could change the far ends of some of its links with it, all alike."""
    agrees: dict[str, bool] = {}
    for section in sections:
        for key, far in awaited_ends(outlook, section).items():
            end, wanted = Key("PORT", far.name), profile_on(section.edits[key])
            theirs = (other.edits for other in able.get(far.switch, ()))
            follows = any(end in edits and profile_on(edits[end]) == wanted for edits in theirs)
            agrees[far.switch] = agrees.get(far.switch, True) and follows
    return (name for name, follows in agrees.items() if follows)


def _waits(key: Key, entry: Entry | None, held: Collection[Key]) -> bool:
    """A port that is held still needs its old profile, and the container."""
    is_macsecs = key == FEATURE or key.table == PROFILES
    return key in held or (is_macsecs and not is_prerequisite(key, entry))
