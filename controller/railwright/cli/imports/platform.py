"""`import platform`: prints the Platform of an hwsku folder."""

import yaml

from railwright.cli.imports import ImportPlatformCommand
from railwright.cli.shared.output import print_json
from railwright.importers.platform.hwsku import import_platform


async def run(command: ImportPlatformCommand) -> bool:
    imported = import_platform(command.folder)
    if command.as_json:
        print_json({"ok": True, "resources": [imported.platform], "unknown": imported.unknown})
    else:
        print("# To fill in or check:", *imported.unknown, sep="\n# - ")
        print(yaml.safe_dump(imported.platform, sort_keys=False, default_flow_style=None), end="")
    return True
