"""`design`: designs a fabric, and writes its files and report."""

from dataclasses import fields
from itertools import chain

from railwright.api.errors import InvalidInput
from railwright.api.platform import Platform
from railwright.cli.design import DesignCommand
from railwright.cli.shared.output import print_json, progress, say
from railwright.design import choice
from railwright.design.boxes import Catalogue
from railwright.design.files import files_of
from railwright.design.report import as_text, report_of
from railwright.design.request import Request
from railwright.manifests.generated_folder import GeneratedFolder
from railwright.manifests.loading import Loaded
from railwright.topology.platforms import by_hwsku, platform_errors


async def run(command: DesignCommand) -> bool:
    options = {field.name: getattr(command, field.name) for field in fields(Request)}
    options["files"] = tuple(map(str, command.files or ()))
    request, out = Request(**options), command.out
    loaded = Loaded(command.files or [])
    if errors := [*loaded.errors, *map(loaded.locate, platform_errors(loaded.resources))]:
        raise InvalidInput(errors)
    platforms = by_hwsku(loaded.resources)
    with progress("Designing"):
        catalogue = Catalogue(platforms)
        chosen = choice.design(request, catalogue)
        report = report_of(chosen, catalogue)
        written = files_of(chosen, platforms, loaded.resources.all(Platform))
        written = chain(written, [("design.txt", as_text(report))])
        folder = GeneratedFolder(out, "design", "SHA256SUMS", "fabric") if out else None
        paths = folder.write(written, force=command.force) if folder else []
    if command.as_json:
        print_json({"ok": True, **report, "files": [str(path) for path in paths]})
        return True
    say(as_text(report))
    if out:
        say(f"Wrote {out}: resources in fabric/, cabling.csv, addresses.csv, design.txt.", "green")
    else:
        say("Nothing was written. Give --out DIR for the resources and the sheets.")
    return True
