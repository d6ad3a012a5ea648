"""`import` and `export`."""

import sys
from collections.abc import Sequence
from pathlib import Path

import yaml

from railwright.api.base import as_name
from railwright.api.errors import InvalidInput
from railwright.api.switch import Management, Switch
from railwright.cli.shared.output import print_json, progress, warn
from railwright.cli.shared.running import Source
from railwright.common.errors import UserError
from railwright.common.text import counted
from railwright.design.sheet import HEADER, cables_of, write_sheet
from railwright.importers.cabling.resources import import_cabling
from railwright.importers.platform.hwsku import import_platform
from railwright.importers.switches.resources import import_switches
from railwright.manifests.draft import Draft, Heading
from railwright.manifests.loading import Loaded
from railwright.topology.platforms import by_hwsku


async def platform(folder: Path, as_json: bool) -> bool:
    imported = import_platform(folder)
    if as_json:
        print_json({"ok": True, "resources": [imported.platform], "unknown": imported.unknown})
    else:
        print("# To fill in or check:", *imported.unknown, sep="\n# - ")
        print(yaml.safe_dump(imported.platform, sort_keys=False, default_flow_style=None), end="")
    return True


async def switches(
    folder: Path | None,
    hosts: list[Management],
    fabric: str,
    as_json: bool,
    sheet: Path | None = None,
    external: Sequence[str] = (),
) -> bool:
    # It brings in gRPC, which `import platform` need not wait for.
    from railwright.cli.imports.surveys import survey_folder, survey_hosts

    if not folder and not hosts:
        raise UserError("There is nothing to import; give a config folder, or --host")
    _check_fabric(fabric)
    with progress("Reading switches"):
        surveys = survey_folder(folder) if folder else []
        surveys += await survey_hosts(hosts) if hosts else []
        drafts = import_switches(surveys, fabric, external)
    if sheet:
        loaded = Loaded()
        for draft in (draft for draft in drafts if draft.kind == "Platform"):
            loaded.add(draft.resource)
        with sheet.open("w", encoding="utf-8", newline="") as out:
            resources = [draft.resource for draft in drafts if draft.kind == "Switch"]
            write_sheet(resources, by_hwsku(loaded.resources), out)
    return _show(drafts, as_json)


async def cabling(sheet: Path, fabric: str, hwsku: str, files: list[Path], as_json: bool) -> bool:
    _check_fabric(fabric)
    loaded = Loaded(files)
    if loaded.errors:
        raise InvalidInput(loaded.errors)
    with progress("Reading the sheet"):
        drafts = import_cabling(sheet, fabric, hwsku, loaded.resources)
    return _show(drafts, as_json)


async def export_cabling(source: Source, as_json: bool) -> bool:
    resources = (await source.load_fabrics()).resources
    switches = [s.model_dump(by_alias=True, exclude_defaults=True) for s in resources.all(Switch)]
    if as_json:
        rows = cables_of(switches, by_hwsku(resources))
        print_json({"ok": True, "cables": [dict(zip(HEADER, row, strict=True)) for row in rows]})
    else:
        write_sheet(switches, by_hwsku(resources), sys.stdout)
    return True


def _check_fabric(name: str) -> None:
    if not name or as_name(name, 253) != name:
        raise UserError(f"--fabric {name} is not valid; use lower-case letters, digits and '-'")


def _show(drafts: Sequence[Draft], as_json: bool) -> bool:
    def listing(heading: Heading) -> list[str]:
        return [line for draft in drafts for line in draft.listing(heading)]

    unknown, refused, invalid = listing("TODO"), listing("Refused"), listing("Invalid")
    if as_json:
        remarks = {"unknown": unknown, "refused": refused, "invalid": invalid}
        print_json({"ok": True, "resources": [draft.resource for draft in drafts], **remarks})
        return True
    print(*(draft.as_yaml() for draft in drafts), sep="\n---\n")
    # For a reader who sent the rest to a file. As comments, they do no harm if they land there too.
    if refused:
        warn(f"# Left out, and so not isolated: {counted(len(refused), 'port')}. See `Refused:`.")
    if invalid:
        warn(f"# SONiC refuses every patch over {counted(len(invalid), 'fault')}. See `Invalid:`.")
    return True
