"""Reads and writes a folder that has one `SWITCH.json` for each switch."""

import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path

from railwright.api.limits import SWITCH_BYTES, read_file
from railwright.common.errors import UserError
from railwright.common.processes import parallel_map
from railwright.configdb.config import Config, dumps, loads
from railwright.configdb.spaces import trimmed
from railwright.topology.identity import check_identity
from railwright.topology.topology import Topology

_FILES_A_BATCH = 64


def read_folder(
    folder: Path, topology: Topology, only: Iterable[str] | None = None
) -> dict[str, Config]:
    """Reads the files, and raises all errors together. A Planned or Fenced switch needs none."""
    if not folder.is_dir():
        raise UserError(f"{folder} is not a folder; give one that holds a SWITCH.json for each")
    configs, problems = {}, []
    for name in topology.switches if only is None else only:
        path = folder / f"{name}.json"
        if not topology.switches[name].spec.forwards and not path.exists():
            continue
        hint = f"save {name}'s configuration there with `sonic-cfggen -d --print-data`"
        try:
            configs[name] = trimmed(loads(read_file(path, SWITCH_BYTES)))
            check_identity(topology, name, configs[name])
        except UserError as error:
            problems.append(f"{path}: {error}")
        except OSError as error:
            problems.append(f"{path}: {error.strerror}; {hint}")
        except ValueError as error:
            problems.append(f"{path}: {error}; {hint}")
        else:
            if "PORT" not in configs[name]:
                problems.append(f"{path}: has no PORT table, so it is not whole; {hint}")
    if problems:
        raise UserError("\n".join(problems))
    return configs


def check_folder(folder: Path, topology: Topology) -> None:
    """Raises what `read_folder` would, but keeps no configuration."""

    def problem(name: str) -> str:
        try:
            read_folder(folder, topology, [name])
        except UserError as error:
            return str(error)
        return ""

    problems = parallel_map(problem, [*topology.switches], batch=_FILES_A_BATCH)
    if distinct := dict.fromkeys(filter(None, problems)):
        raise UserError("\n".join(distinct))


def write_folder(folder: Path, configs: Iterable[tuple[str, Config]]) -> list[Path]:
    return write_dumped(folder, ((name, dumps(config)) for name, config in configs))


def write_dumped(folder: Path, texts: Iterable[tuple[str, str]]) -> list[Path]:
    """Writes each SWITCH.json so that only its owner can read it, since it may hold secrets."""
    files = ((Path(f"{name}.json"), text) for name, text in texts)
    paths = write_files(folder, files, lambda _: 0o600)
    folder.mkdir(parents=True, exist_ok=True)
    return paths


def write_files(
    folder: Path, files: Iterable[tuple[Path, str]], mode: Callable[[Path], int]
) -> list[Path]:
    """Writes to a temporary folder, and moves the files into place only once all are complete."""
    try:
        nearest = next(p for p in (folder.absolute(), *folder.absolute().parents) if p.exists())
        with tempfile.TemporaryDirectory(prefix=".railwright-", dir=nearest) as scratch:
            drafts: dict[Path, Path] = {}
            for name, text in files:
                if (folder / name).is_dir():
                    raise UserError(f"{folder / name} is a folder; move it away")
                drafts[folder / name] = draft = Path(scratch, str(len(drafts)))
                draft.touch(mode(name))
                draft.write_text(text, encoding="utf-8")
            for path in drafts:
                path.parent.mkdir(parents=True, exist_ok=True)
            return [draft.replace(path) for path, draft in drafts.items()]
    except OSError as error:
        raise UserError(f"Cannot write to {folder}: {error}; choose another") from error
