"""`design`."""

from itertools import chain
from pathlib import Path

from railwright.api.faults import InvalidInput
from railwright.api.loading import Loaded
from railwright.api.platform import Platform
from railwright.app.generated_folder import GeneratedFolder
from railwright.cli.output import print_json, progress, say
from railwright.design.blueprint import choice
from railwright.design.blueprint.boxes import Catalogue
from railwright.design.blueprint.files import files_of
from railwright.design.blueprint.report import as_text, report_of
from railwright.design.blueprint.request import Request
from railwright.fabric.platforms import by_hwsku, platform_faults


async def design(request: Request, out: Path | None, *, force: bool, as_json: bool) -> bool:
    loaded = Loaded([*map(Path, request.files)])
    if faults := [*loaded.faults, *map(loaded.locate, platform_faults(loaded.resources))]:
        raise InvalidInput(faults)
    platforms = by_hwsku(loaded.resources)
    with progress("Designing"):
        catalogue = Catalogue(platforms)
        chosen = choice.design(request, catalogue)
        report = report_of(chosen, catalogue)
        written = files_of(chosen, platforms, loaded.resources.all(Platform))
        written = chain(written, [("design.txt", as_text(report))])
        folder = GeneratedFolder(out, "design", "SHA256SUMS", "fabric") if out else None
        paths = folder.write(written, force=force) if folder else []
    if as_json:
        print_json({"ok": True, **report, "files": [str(path) for path in paths]})
        return True
    say(as_text(report))
    if out:
        say(f"Wrote {out}: resources in fabric/, cabling.csv, addresses.csv, design.txt.", "green")
    else:
        say("Nothing was written. Give --out DIR for the resources and the sheets.")
    return True
