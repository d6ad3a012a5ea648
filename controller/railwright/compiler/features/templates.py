"""The site's own entries, from the Fabric's templates."""

from railwright.common.errors import UserError
from railwright.compiler.device import Device
from railwright.compiler.features import vendor_extensions
from railwright.compiler.static import Feature, StaticConfig
from railwright.configdb.config import OURS, Edits, Entry, Key, items_of, lookup


def _compile(device: Device, so_far: StaticConfig) -> StaticConfig:
    taken: Edits = {}
    for edits in so_far.features.values():
        taken |= edits
    try:
        return so_far.with_stage(TEMPLATES.stage, compile_overlays(device, taken) or None)
    except UserError as error:
        return so_far.with_stage(TEMPLATES.stage, None, [str(error)])


def compile_overlays(device: Device, taken: Edits) -> Edits:
    """`taken` is what the other concerns want. Raises UserError."""
    if not device.fabric.overlays and not device.originals:
        return {}
    from railwright.compiler.registry import RESERVED  # The registry imports this module.

    balanced = vendor_extensions.keys_of(device)
    edits: Edits = {
        key: was
        for key, was in device.originals.items()
        if not (key.table in RESERVED or key.ours or key in taken or key in balanced)
    }
    for key, fields in _wanted(device, taken, balanced).items():
        # The original has the site's later edits in it, so only a dropped field goes back.
        original = device.original(key) if lookup(device.found, key) is not None else None
        edits[key] = (taken.get(key) or original or {}) | fields
    return edits


def _wanted(device: Device, taken: Edits, balanced: set[Key]) -> dict[Key, Entry]:
    overlays = [o for o in device.fabric.overlays if not o.roles or device.spec.role in o.roles]
    if not overlays:
        return {}
    from railwright.api.template_sandbox import TemplateError
    from railwright.compiler import templated

    data = templated.variables(device)
    wanted: dict[Key, Entry] = {}
    authors: dict[tuple[Key, str], str] = {}
    for overlay in overlays:
        try:
            output = templated.written(overlay.template, data)
            for key, fields in output.entries.items():
                output.check_not_reserved(key, "remove it from the overlay")
                if problem := _trespass(key, fields, taken, balanced):
                    raise output.error(key, problem, "remove it from the overlay")
                for name, value in fields.items():
                    author = authors.setdefault((key, name), overlay.name)
                    if wanted.get(key, {}).get(name, value) != value:
                        problem = f"has its {name} set differently by overlay {author}"
                        raise output.error(key, problem, "set it in only one")
                wanted[key] = wanted.get(key, {}) | fields
        except TemplateError as error:
            raise UserError(f"overlay {overlay.name}: {error}") from None
    return wanted


def _trespass(key: Key, fields: Entry, taken: Edits, balanced: set[Key]) -> str:
    names = (*key.name.split("|"), *(name for v in fields.values() for name in items_of(v)))
    if ours := next((name for name in names if name.startswith(OURS)), ""):
        return f"names {ours}, and names that start with {OURS} are Railwright's own"
    if key in balanced:
        return "is kept for spec.balancing.dialects"
    if (theirs := taken.get(key, {})) is None:
        return "is being removed by Railwright itself"
    if clash := next((f for f, value in fields.items() if theirs.get(f, value) != value), ""):
        return f"has its {clash} set differently by Railwright itself"
    return ""


TEMPLATES = Feature(
    stage="overlays", compile=_compile, fabric_fields=("overlays",), listed_before="logins"
)
