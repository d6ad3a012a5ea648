"""`import platform` and `import switches`."""

from pathlib import Path

import yaml

from railwright.api.faults import UserError, counted
from railwright.api.switch import Management
from railwright.cli.output import print_json, progress, warn
from railwright.design.draft import Heading
from railwright.design.hwsku import import_platform
from railwright.design.switches import import_switches


async def platform(folder: Path, as_json: bool) -> bool:
    imported = import_platform(folder)
    if as_json:
        print_json({"ok": True, "resources": [imported.platform], "unknown": imported.unknown})
    else:
        print("# The folder does not give these:", *imported.unknown, sep="\n# - ")
        print(yaml.safe_dump(imported.platform, sort_keys=False, default_flow_style=None), end="")
    return True


async def switches(
    folder: Path | None, hosts: list[Management], fabric: str, as_json: bool
) -> bool:
    # It brings in gRPC, which `import platform` need not wait for.
    from railwright.app.importing import is_name, survey_folder, survey_hosts

    if not folder and not hosts:
        raise UserError("There is nothing to import; give a config folder, or --host")
    if not is_name(fabric):
        raise UserError(f"--fabric {fabric} is not valid; use lower-case letters, digits and '-'")
    with progress("Reading switches"):
        surveys = survey_folder(folder) if folder else []
        surveys += await survey_hosts(hosts) if hosts else []
        drafts = import_switches(surveys, fabric)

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
