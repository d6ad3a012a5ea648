"""`export cabling`: prints the cabling sheet."""

import sys

from railwright.api.switch import Switch
from railwright.cli.export import ExportCablingCommand
from railwright.cli.shared.output import print_json
from railwright.design.sheet import cables_of, header_of, write_sheet
from railwright.topology.platforms import by_hwsku


async def run(command: ExportCablingCommand) -> bool:
    resources = (await command.source.load_fabrics()).resources
    switches = [s.model_dump(by_alias=True, exclude_defaults=True) for s in resources.all(Switch)]
    if command.as_json:
        header, rows = header_of(switches), cables_of(switches, by_hwsku(resources))
        print_json({"ok": True, "cables": [dict(zip(header, row, strict=True)) for row in rows]})
    else:
        write_sheet(switches, by_hwsku(resources), sys.stdout)
    return True
