"""The site's own entries, from the Fabric's configuration templates (`spec.overlays`)."""

from collections import ChainMap
from collections.abc import Mapping

from railwright.common.errors import UserError
from railwright.compiler.device import Device
from railwright.compiler.features import vendor_extensions
from railwright.compiler.features.attachments import saved_for_links
from railwright.compiler.features.vrf_lite.ownership import saved_for_vrfs
from railwright.compiler.static import Feature, StaticConfig
from railwright.configdb.config import OURS, Edits, Entry, Key, items_of, lookup

_Taken = Mapping[Key, Entry | None]


def _compile(device: Device, so_far: StaticConfig) -> StaticConfig:
    taken = ChainMap(*reversed(so_far.features.values()))
    try:
        return so_far.with_stage(TEMPLATES.stage, compile_templates(device, taken) or None)
    except UserError as error:
        return so_far.with_stage(TEMPLATES.stage, None, [str(error)])


def compile_templates(device: Device, taken: _Taken) -> Edits:
    """Returns the templates' edits, given the other features' in `taken`. Raises UserError."""
    if not device.fabric.overlays and not device.originals:
        return {}
    from railwright.compiler.registry import RESERVED  # The registry imports this module.

    extended = vendor_extensions.in_use(device).keys
    saved = (key for key in device.originals if key.table not in RESERVED and not key.ours)
    of_others = saved_for_links(device) | saved_for_vrfs(device)
    saved = (key for key in saved if key not in of_others)
    edits: Edits = {k: device.originals[k] for k in saved if k not in taken and k not in extended}
    for key, fields in _wanted(device, taken, extended).items():
        # The original includes the site's later edits, so only fields no longer set revert.
        original = device.original(key) if lookup(device.found, key) is not None else None
        edits[key] = (taken.get(key) or original or {}) | fields
    return edits


def _wanted(device: Device, taken: _Taken, extended: set[Key]) -> dict[Key, Entry]:
    templates = [t for t in device.fabric.overlays if not t.roles or device.spec.role in t.roles]
    if not templates:
        return {}
    from railwright.api.template_sandbox import TemplateError
    from railwright.compiler import templated

    data = templated.variables(device)
    wanted: dict[Key, Entry] = {}
    authors: dict[tuple[Key, str], str] = {}
    for template in templates:
        try:
            output = templated.written(template.template, data)
            for key, fields in output.entries.items():
                output.check_not_reserved(key, "remove it from the template")
                if problem := _conflict(key, fields, taken, extended):
                    raise output.error(key, problem, "remove it from the template")
                for name, value in fields.items():
                    author = authors.setdefault((key, name), template.name)
                    if wanted.get(key, {}).get(name, value) != value:
                        problem = f"has its {name} set differently by template {author}"
                        raise output.error(key, problem, "set it in only one")
                wanted[key] = wanted.get(key, {}) | fields
        except TemplateError as error:
            raise UserError(f"template {template.name}: {error}") from None
    return wanted


def _conflict(key: Key, fields: Entry, taken: _Taken, extended: set[Key]) -> str:
    names = (*key.name.split("|"), *(name for v in fields.values() for name in items_of(v)))
    if ours := next((name for name in names if name.startswith(OURS)), ""):
        return f"names {ours}, and names that start with {OURS} are Railwright's own"
    if key in extended:
        return "is kept for spec.balancing.dialects"
    if (theirs := taken.get(key, {})) is None:
        return "is being removed by Railwright itself"
    if clash := next((f for f, value in fields.items() if theirs.get(f, value) != value), ""):
        return f"has its {clash} set differently by Railwright itself"
    return ""


TEMPLATES = Feature(
    stage="overlays", compile=_compile, fabric_fields=("overlays",), listed_before="logins"
)
