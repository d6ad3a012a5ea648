"""`import platform`."""

from pathlib import Path

import yaml

from railwright.cli.output import print_json
from railwright.design.hwsku import import_platform


async def platform(folder: Path, as_json: bool) -> bool:
    imported = import_platform(folder)
    if as_json:
        print_json({"ok": True, "resources": [imported.platform], "unknown": imported.unknown})
    else:
        print("# The folder does not give these:", *imported.unknown, sep="\n# - ")
        print(yaml.safe_dump(imported.platform, sort_keys=False, default_flow_style=None), end="")
    return True
