"""`import cabling`: prints the resources for a list of cables."""

from railwright.api.errors import InvalidInput
from railwright.cli.imports import ImportCablingCommand
from railwright.cli.imports.drafts import check_fabric_name, show_drafts
from railwright.cli.shared.output import progress
from railwright.importers.cabling.resources import import_cabling
from railwright.manifests.loading import Loaded


async def run(command: ImportCablingCommand) -> bool:
    check_fabric_name(command.fabric)
    loaded = Loaded(command.files or [])
    if loaded.errors:
        raise InvalidInput(loaded.errors)
    with progress("Reading the sheet"):
        drafts = import_cabling(command.sheet, command.fabric, command.hwsku, loaded.resources)
    return show_drafts(drafts, command.as_json)
