"""`slurm hooks`: writes the scripts that slurm.conf names."""

import os
import shutil
import sys
from pathlib import Path

from railwright.cli.shared.output import say
from railwright.cli.slurm import HooksCommand
from railwright.common.errors import UserError
from railwright.k8s.client import KubeClient
from railwright.slurm import controller
from railwright.slurm.folders import require_protected
from railwright.slurm.intents import Intents
from railwright.slurm.jobs import nodes_in
from railwright.slurm.scripts import HEADER, JOBS_FOLDER, SETTINGS, scripts

_INHERITED = ("SLURM_CONF", "SLURM_CONF_SERVER", "PYTHONPATH", "LD_LIBRARY_PATH")
"""What Slurm's commands or Railwright may need in order to run as they do here."""


async def run(command: HooksCommand) -> bool:
    folder, kubeconfig = command.out.absolute(), command.kubeconfig.absolute()
    if any(character in str(folder) for character in " \t\n#\"'\\"):
        raise UserError(f"slurm.conf cannot name {folder}; choose a plainer path for --out")
    nodes_in(command.off_fabric)
    config = await controller.config()
    config.require_checked_accounts()
    require_protected(folder, config.slurm_uid)
    async with KubeClient.connect(kubeconfig) as client:
        await Intents(client, config.cluster, command.fabric or ()).fabrics()
    options = [f"--kubeconfig={kubeconfig}", *(f"--fabric={name}" for name in command.fabric or ())]
    options += [f"--off-fabric={command.off_fabric}"] * bool(command.off_fabric)
    texts = scripts(folder, _program(), options, _environment(), command.timeout)
    for path in map(folder.joinpath, texts):
        if path.exists() and not path.read_bytes().startswith(HEADER.encode()):
            raise UserError(f"{path} is not Railwright's; move it, or choose another --out")
    jobs = folder / JOBS_FOLDER
    if not folder.exists():
        folder.mkdir(parents=True)
        folder.chmod(0o755)
    jobs.mkdir(exist_ok=True)
    jobs.chmod(0o711)  # A task reads its own job's file, and cannot list the others.
    os.chown(jobs, config.slurm_uid, -1)
    for name, text in texts.items():
        draft = folder / f".{name}"  # A running shell must not see its script change.
        draft.write_text(text)
        draft.chmod(0o755)
        draft.replace(folder / name)
    for setting, name in SETTINGS.items():
        say(f"{setting}={folder / name}")
    return True


def _program() -> Path:
    """Returns this installation's `railwright`, even if it was run as a kubectl plugin."""
    beside = Path(sys.argv[0]).absolute().with_name("railwright")
    if not (found := shutil.which(beside) or shutil.which("railwright")):
        raise UserError("Cannot find the program railwright; put it on the PATH")
    return Path(found).absolute()


def _environment() -> dict[str, str]:
    slurm = Path(shutil.which("scontrol") or "").absolute().parent
    path = ":".join(dict.fromkeys([str(slurm), "/usr/bin", "/bin"]))
    return {"PATH": path, **{name: os.environ[name] for name in _INHERITED if name in os.environ}}
