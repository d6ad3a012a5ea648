"""What `import switches` and `import cabling` share: the Fabric's name, and the output."""

from collections.abc import Sequence

from railwright.api.base import as_name
from railwright.cli.shared.output import print_json, warn
from railwright.common.errors import UserError
from railwright.common.text import counted
from railwright.manifests.draft import Draft, Heading


def check_fabric_name(name: str) -> None:
    if not name or as_name(name, 253) != name:
        raise UserError(f"--fabric {name} is not valid; use lower-case letters, digits and '-'")


def show_drafts(drafts: Sequence[Draft], as_json: bool) -> bool:
    def listing(heading: Heading) -> list[str]:
        return [line for draft in drafts for line in draft.listing(heading)]

    unknown, refused, invalid = listing("TODO"), listing("Refused"), listing("Invalid")
    if as_json:
        comments = {"unknown": unknown, "refused": refused, "invalid": invalid}
        print_json({"ok": True, "resources": [draft.resource for draft in drafts], **comments})
        return True
    print(*(draft.as_yaml() for draft in drafts), sep="\n---\n")
    # The YAML may be going to a file. These are comments, so they are harmless there too.
    if refused:
        warn(f"# Left out, and so not isolated: {counted(len(refused), 'port')}. See `Refused:`.")
    if invalid:
        warn(f"# {counted(len(invalid), 'error')} would block every patch. See `Invalid:`.")
    return True
