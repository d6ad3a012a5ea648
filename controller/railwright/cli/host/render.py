"""`host render`: writes each node's files, in a folder per node."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from railwright.api.errors import InvalidInput
from railwright.api.fabric import Fabric
from railwright.api.reasons import Reason
from railwright.api.switch import Switch
from railwright.cli.host import HostRenderCommand
from railwright.cli.shared.config_folder import write_files
from railwright.cli.shared.output import print_json, progress, say
from railwright.cli.shared.profiles import require_known
from railwright.common.errors import UserError
from railwright.common.text import counted, listed
from railwright.hosts import files
from railwright.hosts.classes import class_errors
from railwright.hosts.distance import farthest
from railwright.hosts.nics import cables_by_node, nics_of
from railwright.topology import profiles
from railwright.topology.inputs import Inputs


async def run(command: HostRenderCommand) -> bool:
    inputs = await command.source.load_fabrics()
    with progress("Rendering"):
        paths = write_files(command.out, host_files(inputs, command.profile), _mode)
    if not paths:
        raise UserError("No Switch is cabled to a node; add the leaves' files with -f")
    removed = [str(path) for path in remove_stale(command.out, paths)]
    if command.as_json:
        print_json({"ok": True, "files": [str(path) for path in paths], "removed": removed})
    else:
        nodes = counted(len({path.parent for path in paths}), "node")
        say(f"Wrote the settings of {nodes} to {command.out}.", "green")
        if distance := farthest(inputs.topologies.values()):
            settings = " ".join(f"{name}={value}" for name, value in distance.settings.items())
            say(f"For a profile with spansSites: {settings}\n{distance.reason}.")
        if any(path.name == files.RECOVERY_SCRIPT for path in paths):
            hint = f"run {files.RECOVERY_SCRIPT} on each node too"
            say(f"A link between sites is lossy: {hint}.", "yellow")
        if removed:
            say(f"Removed what no longer applies: {listed(removed)}.", "yellow")
    return True


def host_files(inputs: Inputs, profile_name: str | None) -> Iterator[tuple[Path, str]]:
    resources, topologies = inputs.resources, inputs.topologies
    lossy = {name for name, t in topologies.items() if (way := t.sites.longest) and way.is_lossy}
    fabrics = {fabric.name: fabric for fabric in resources.all(Fabric)}
    if profile_name:
        _require_usable(inputs, profile_name)
    for node, cables in cables_by_node(resources.all(Switch)).items():
        if nics := nics_of(node, cables, fabrics):
            yield Path(node, files.SCRIPT), files.nic_script(node, nics)
        if recovering := [n for n in nics if n.vendor == "Nvidia" and n.fabric.name in lossy]:
            yield Path(node, files.RECOVERY_SCRIPT), files.recovery_script(node, recovering)
        own = [fabrics[name] for name in sorted({cable.fabric for cable in cables})]
        # NCCL needs no class, as on a fabric of `Other` NICs, but a misspelt class is an error.
        found_errors = (error for fabric in own for error in class_errors(fabric))
        if errors := [error for error in found_errors if error.reason == Reason.UNKNOWN_CLASS]:
            raise InvalidInput(errors)
        # If none of the node's fabrics has the profile's class, it must not fall back to DSCP 0.
        found = profiles.named(resources, profile_name or "", (fabric.spec for fabric in own))
        profile = found.spec if found else None
        applies = profile and any(f.spec.class_named(profile.class_name) for f in own)
        used = [topologies[fabric.name] for fabric in own]
        tuning, in_planes = profile if applies else None, any(t.has_planes for t in used)
        conf = files.nccl_conf(node, own, tuning, farthest(used), in_planes=in_planes)
        yield Path(node, files.NCCL_CONF), conf


def _require_usable(inputs: Inputs, name: str) -> None:
    require_known(inputs.resources, name)
    fabrics = inputs.resources.all(Fabric)
    if not profiles.named(inputs.resources, name, (fabric.spec for fabric in fabrics)):
        raise UserError(f"--profile: {'; '.join(profiles.class_mismatch(name, fabrics))}")


def _mode(name: Path) -> int:
    return 0o755 if name.suffix == ".sh" else 0o644


def remove_stale(folder: Path, current: Iterable[Path]) -> list[Path]:
    """Removes the files that an earlier render wrote and this one did not."""
    try:
        names = files.SCRIPT, files.RECOVERY_SCRIPT, files.NCCL_CONF
        found = {path for name in names for path in folder.glob(f"*/{name}")}
        stale = sorted(filter(_is_rendered, found.difference(current)))
        for path in stale:
            path.unlink()
            if not path.parent.is_symlink() and not any(path.parent.iterdir()):
                path.parent.rmdir()
    except OSError as error:
        raise UserError(f"Cannot clear {folder} of older files: {error}; remove them") from error
    return stale


def _is_rendered(path: Path) -> bool:
    node = path.parent.name
    return path.is_file() and files.is_rendered_for(node, path.read_text("utf-8", "replace"))
