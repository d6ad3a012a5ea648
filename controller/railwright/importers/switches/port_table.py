"""Makes a Platform from switches' PORT tables, where no built-in one describes them."""

from collections.abc import Sequence
from typing import Any

from railwright.api.base import as_name
from railwright.common.text import listed
from railwright.configdb.config import items_of, natural
from railwright.importers.platform.hwsku import FEC_MODES
from railwright.importers.switches.survey import Survey, is_label, whole
from railwright.manifests.draft import Draft
from railwright.topology.platforms import built_in

_RULE_BUDGET = 1000


def platform_for(surveys: Sequence[Survey]) -> Draft | None:
    """Drafts the Platform for one hwsku's switches, unless the built-in one fits them all."""
    first, stock = surveys[0], built_in().get(surveys[0].hwsku)
    # Images number a port's lanes differently, so only their count shows a breakout.
    widths = {port.name: len(port.lanes) for port in stock.ports} if stock else {}
    unlike = [survey.name for survey in surveys if not _fits(survey, widths)]
    if not unlike:
        return None
    draft = Draft("Platform", as_name(first.hwsku) or "imported")
    if stock:
        draft.spec = stock.model_dump(by_alias=True, exclude_unset=True)
        words = f"{listed(unlike)} broke out other ports than the built-in Platform has"
        draft.todo(f"{words}; this one replaces it for every switch of the hwsku", "ports")
    else:
        draft.spec = _unknown_hwsku(draft, first)
    ports: dict[str, dict[str, Any]] = {}
    for survey in surveys:
        ports = {name: _port(survey, name) for name in survey.ports} | ports
    if mixed := [
        s.name for s in surveys if any(_lanes(s, p) not in ([], ports[p]["lanes"]) for p in s.ports)
    ]:
        draft.todo(f"{listed(mixed)} gave some of these ports other lanes", "ports")
    if any(not _lanes(survey, port) for survey in surveys for port in survey.ports):
        draft.todo("lanes of [0] stand in for those that the PORT table lacks", "ports")
    draft.spec["ports"] = [ports[name] for name in sorted(ports, key=natural)]
    return draft


def _fits(survey: Survey, widths: dict[str, int]) -> bool:
    return all(p in widths and len(_lanes(survey, p)) in (0, widths[p]) for p in survey.ports)


def _unknown_hwsku(draft: Draft, survey: Survey) -> dict[str, Any]:
    platform = survey.metadata.get("platform")
    draft.todo("this is SONiC's design target; see `crm show resources acl`", "ruleBudget")
    draft.todo("qos: Managed needs headroom rows, which `import platform` reads", "buffers")
    draft.todo("without knownToUpdaterSince, buffer and watchdog edits need a reload", "hwsku")
    return {
        "hwsku": survey.hwsku,
        **({"platform": platform} if is_label(platform, 128) else {}),
        **({"voq": True} if survey.metadata.get("switch_type") == "voq" else {}),
        "ruleBudget": _RULE_BUDGET,
        "buffers": {},
    }


def _lanes(survey: Survey, port: str) -> list[int]:
    numbers = (whole(lane, 0, 2**31) for lane in items_of(survey.ports[port].get("lanes")))
    return [number for number in numbers if number is not None][:16]


def _port(survey: Survey, name: str) -> dict[str, Any]:
    entry = survey.ports[name]
    fields = {
        "name": name,
        "lanes": _lanes(survey, name) or [0],
        "alias": entry["alias"] if is_label(entry.get("alias"), 128) else None,
        "index": whole(entry.get("index"), 0, 65535),
        "speedGbps": survey.speed(name),
        "fec": entry["fec"] if entry.get("fec") in FEC_MODES else None,
    }
    return {field: value for field, value in fields.items() if value is not None}
