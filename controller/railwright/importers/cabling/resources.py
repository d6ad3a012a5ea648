"""Makes a Fabric and its Switches from a cabling sheet, or from a topology.dot."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from railwright.api.base import Ref
from railwright.api.errors import InvalidInput
from railwright.api.kinds import Resources
from railwright.api.platform import Platform
from railwright.common.errors import UserError
from railwright.common.grouping import multimap
from railwright.common.text import listed
from railwright.configdb.config import natural
from railwright.importers.cabling import devices, ptm
from railwright.importers.cabling.cables import ATTACHMENT, Cable, CableReader
from railwright.importers.cabling.dot import is_dot
from railwright.importers.cabling.drafts import SwitchWriter, fabric_drafts, unknown_platform
from railwright.importers.cabling.links import Link, distinct, links_of, name_nics
from railwright.importers.cabling.panels import UNKNOWN_HWSKU, FrontPanels
from railwright.importers.cabling.problems import SHEET, Cell, Problems, Unreadable
from railwright.importers.cabling.table import Table, text_of
from railwright.manifests.draft import Draft
from railwright.manifests.loading import Loaded
from railwright.topology.inventory import Inventory
from railwright.topology.platforms import by_hwsku

_OUT_OF_BAND = {"Switch": devices.MANAGEMENT_PORTS, "Host": {"bmc", "ipmi", "idrac", "ilo"}}


def import_cabling(
    path: Path, fabric: str = "backend", hwsku: str = "", given: Resources | None = None
) -> list[Draft]:
    """Drafts resources that are valid with the `given` Platforms. Raises all errors at once."""
    given, text = given or Loaded().resources, text_of(path)
    is_graph = path.suffix.lower() in (".dot", ".gv") or is_dot(text)
    problems = Problems(str(path), ptm.TERMS if is_graph else SHEET)
    panels = FrontPanels(by_hwsku(given), problems)
    try:
        hwsku = hwsku and panels.hwsku_called(hwsku)
    except Unreadable as error:
        raise UserError("--hwsku: {}; {}".format(*error.args)) from None
    table = ptm.EdgeTable(text, problems) if is_graph else Table(path, text, problems)
    reader = CableReader(table, problems)
    cables = _of_fabric([*reader.cables()], reader, problems)
    roles = devices.tiers(cables, problems)
    hardware = panels.fit([*roles], hwsku)
    unique = distinct(filter(_has_ports, cables), problems)
    links = multimap((link.near.device, link) for c in unique for link in links_of(c, problems))
    writer = SwitchWriter(fabric, panels, problems)
    boxes = [
        writer.box(switch, *roles[switch], hardware[switch], links[switch])
        for switch in sorted(links, key=lambda switch: natural(switch.name))
    ]
    problems.raise_any()
    if not boxes:
        has, each = ("graph", "an edge") if is_graph else ("header", "a row")
        raise UserError(f"{path} has a {has} and no cable; add {each} for each")
    fabrics = fabric_drafts(boxes)
    if table.unread:
        fabrics[0].todo(f"not read: {listed(table.unread, 32)}")
    for why, rows in table.skipped.items():
        fabrics[0].todo(f"skipped, as {why}: {problems.where(*rows)}")
    switches = [*writer.drafts(boxes)]
    drafts = [*fabrics, *(draft for draft, _ in switches)]
    if unknown := [box for box in boxes if box.hardware.hwsku == UNKNOWN_HWSKU]:
        drafts.append(unknown_platform(unknown))
    _validate(drafts, given.all(Platform), {d.name: own for d, own in switches}, problems)
    return drafts


def _of_fabric(cables: list[Cable], reader: CableReader, problems: Problems) -> list[Cable]:
    """Keeps the cables on a switch's front panel, and removes the others from their devices."""
    devices.identify(reader.devices.values(), problems)
    for device in reader.devices.values():
        device.ends.clear()
    managing = set(filter(devices.is_management_switch, reader.devices.values()))
    kept = []
    for cable in cables:
        switches = [end for end in cable.ends if end.device.kind == "Switch"]
        if any(
            end.device in managing
            or end.label.text.lower() in _OUT_OF_BAND.get(end.device.kind, ())
            for end in cable.ends
        ):
            reader.table.skipped["management cables"].append(cable.row)
        elif devices.check_has_switch(cable, problems):
            kept.append(cable)
            for end in cable.ends:
                end.device.ends.append(end)
            for fact, cell in cable.of_switch.items():
                switches[0].device.record(fact, cell)
            switches[0].addresses = switches[0].addresses or cable.of_switch.get("addresses")
            for name in cable.of_switch.keys() & ATTACHMENT.keys():
                switches[0].attachment.setdefault(name, cable.of_switch[name])
            for fact in cable.facts.keys() & {"fabric", "plane"}:
                for end in switches:
                    end.device.record(fact, Cell(str(cable.facts[fact]), cable.row, None))
    for cable in (cable for cable in kept if "site" in cable.of_switch):
        for end in (end for end in cable.ends if not end.device.attributes["site"]):
            end.device.record("site", cable.of_switch["site"])  # A spine may never be listed first.
    for device in reader.devices.values():
        if device.kind == "Host":
            name_nics(device.ends, problems)
    return kept


def _has_ports(cable: Cable) -> bool:
    return all(end.port or end.device.kind == "External" for end in cable.ends)


def _validate(
    drafts: Sequence[Draft],
    platforms: Iterable[Platform],
    links: dict[str, list[Link]],
    problems: Problems,
) -> None:
    """Validates the drafts, and reports each error in a Switch at the row that caused it."""
    loaded = Loaded()
    for platform in platforms:
        loaded.add(platform.model_dump(by_alias=True, exclude_unset=True))
    for draft in drafts:
        loaded.add(draft.resource)
    others = []
    for error in loaded.errors or Inventory(loaded.resources).errors:
        match error.ref, error.path:
            case Ref("Switch", name), ("spec", "ports", int(index), *_):
                link = links[name][index]
                problem = f"{name} {link.near.port}: {error.path[-1]}: {error.problem}"
                problems.of_row(link.cable.row, problem, error.hint)
            case Ref("Switch", name), _:
                problem = f"{name}: {error.field}: {error.problem}"
                problems.of_row(links[name][0].near.device.cell.row, problem, error.hint)
            case _:
                others.append(error)
    problems.raise_any()
    if others:
        raise InvalidInput(others)
