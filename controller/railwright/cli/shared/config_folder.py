"""A folder with one `SWITCH.json` for each switch."""

import tempfile
from collections.abc import Iterable
from pathlib import Path

from railwright.api.limits import SWITCH_BYTES, read_file
from railwright.common.errors import UserError
from railwright.configdb.config import Config, dumps, loads
from railwright.configdb.spaces import trimmed
from railwright.topology.identity import check_identity
from railwright.topology.topology import Topology


def read_folder(
    folder: Path, topology: Topology, only: Iterable[str] | None = None
) -> dict[str, Config]:
    """A switch that does not forward need have no file. All problems are raised together."""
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


def write_folder(folder: Path, configs: Iterable[tuple[str, Config]]) -> list[Path]:
    """Moves the files into place only once all are whole. Only their owner can read them."""
    try:
        nearest = next(
            path for path in (folder.absolute(), *folder.absolute().parents) if path.exists()
        )
        with tempfile.TemporaryDirectory(prefix=".railwright-", dir=nearest) as scratch:
            drafts = []
            for name, config in configs:
                if (folder / f"{name}.json").is_dir():
                    raise UserError(f"{folder / name}.json is a folder; move it away")
                draft = Path(scratch, f"{name}.json")
                draft.touch(mode=0o600)  # A switch's own entries include its secrets.
                draft.write_text(dumps(config))
                drafts.append(draft)
            folder.mkdir(parents=True, exist_ok=True)
            return [draft.replace(folder / draft.name) for draft in drafts]
    except OSError as error:
        raise UserError(f"Cannot write to {folder}: {error.strerror}; choose another") from error
