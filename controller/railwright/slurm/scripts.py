"""The scripts that slurm.conf names, since Slurm passes a hook no arguments, PATH or output."""

import signal
from collections.abc import Mapping, Sequence
from pathlib import Path
from shlex import join, quote

JOBS_FOLDER, LOG = "jobs", "hooks.log"
HEADER = "#!/bin/sh\n# Written by `railwright slurm hooks`. Run that again to change it.\n"
SETTINGS = {"PrologSlurmctld": "prolog", "EpilogSlurmctld": "epilog", "TaskProlog": "task-prolog"}

_HOOK = """\
# Slurm takes a prolog that a signal ends for a success. So each signal, whether to this shell or
# to the command, must become an exit status.
signal=1
while [ $signal -le 64 ]; do
  case $signal in
    {harmless}) ;;
    *) trap 'exit 1' $signal 2>/dev/null ;;
  esac
  signal=$((signal + 1))
done
umask 077
# Not in the background: Slurm blocks SIGCHLD, so `wait` would never return.
{command} >>{log} 2>&1 || exit 1
"""
# It runs as the job's user, before every task, so it uses only what the shell has built in.
_TASK_PROLOG = r"""folder={folder}
if [ ! -f "$folder/$SLURM_JOB_ID" ]; then
  echo "print railwright: job $SLURM_JOB_ID is not known to be isolated, so its task does not start"
  exit 1
fi
# Every task of a heterogeneous job has the ID of the first component, which may be on no fabric.
job=$SLURM_JOB_ID component=0
while [ "$job" ] && [ ! -s "$folder/$job" ]; do
  component=$((component + 1))
  eval "job=\$SLURM_JOB_ID_HET_GROUP_$component"
done
[ "$job" ] || exit 0
while IFS== read -r name value; do
  case $name in
    '' | *[!A-Z0-9_]*) continue ;;
  esac
  # The user's own setting wins.
  eval "[ \"\${{$name+set}}\" ]" || echo "export $name=$value"
done <"$folder/$job"
"""
_HARMLESS = ("SIGCHLD", "SIGCONT", "SIGURG", "SIGWINCH")


def scripts(
    folder: Path,
    program: Path,
    options: Sequence[str],
    environment: Mapping[str, str],
    timeout: int,
) -> dict[str, str]:
    """Returns each script's text by its name. `options` are those that all the commands take."""
    jobs = folder / JOBS_FOLDER
    exports = "".join(f"export {name}={quote(value)}\n" for name, value in environment.items())
    harmless = " | ".join(str(signal.Signals[name].value) for name in _HARMLESS)

    def command(name: str, *own: str) -> str:
        return join([str(program), "slurm", name, f"--jobs={jobs}", *options, *own])

    def hook(name: str, *own: str) -> str:
        log = quote(str(jobs / LOG))
        return exports + _HOOK.format(command=command(name, *own), log=log, harmless=harmless)

    bodies = {
        "prolog": hook("prolog", f"--timeout={timeout}"),
        "epilog": hook("epilog"),
        "reconcile": f'{exports}exec {command("reconcile")} "$@"\n',
        "task-prolog": _TASK_PROLOG.format(folder=quote(str(jobs))),
    }
    return {name: HEADER + body for name, body in bodies.items()}
