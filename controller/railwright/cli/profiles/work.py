"""`profiles`: prints the built-in traffic profiles."""

from railwright.api.profile import TrafficProfileSpec
from railwright.cli.profiles import ProfilesCommand
from railwright.cli.shared.output import out, print_json, say, text
from railwright.common.errors import UserError
from railwright.common.text import suggest
from railwright.topology import profiles


async def run(command: ProfilesCommand) -> bool:
    name = command.name
    known = profiles.files()
    if name and name not in known:
        hint = suggest(name, known, f"use one of {', '.join(known)}")
        raise UserError(f"There is no built-in profile {name}; {hint}")
    if command.as_json:
        chosen = (profiles.built_in(each) for each in ([name] if name else known))
        items = [p.model_dump(mode="json", by_alias=True, exclude_unset=True) for p in chosen]
        print_json({"ok": True, "profiles": items})
    elif name:
        print(known[name].read_text(encoding="utf-8"), end="")
    else:
        for each in known:
            spec = profiles.built_in(each).spec
            out.print(text(each, "bold"), text(f"  {spec.description}"), sep="")
            say(f"  {_summary(spec)}")
        say("\nNone was measured on a fabric. `railwright profiles NAME` gives each one's sources.")
    return True


def _summary(spec: TrafficProfileSpec) -> str:
    parts = (
        f"class {spec.class_name}",
        spec.collective,
        f"ECN {spec.ecn.min} to {spec.ecn.max} at {spec.ecn.mark_percent}%" if spec.ecn else "",
        f"{spec.nic.queue_pairs} queue pairs" if spec.nic else "",
    )
    return ", ".join(filter(None, parts))
