"""`import switches`: prints the resources for saved configurations or live switches."""

import os
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from railwright.api.base import as_name, is_name
from railwright.api.limits import SWITCH_BYTES, read_file
from railwright.api.switch import Management
from railwright.cli.imports import ImportSwitchesCommand
from railwright.cli.imports.drafts import check_fabric_name, show_drafts
from railwright.cli.shared.options import parse_address
from railwright.cli.shared.output import progress
from railwright.common.errors import UserError
from railwright.configdb.config import loads, natural
from railwright.configdb.facts import Facts
from railwright.design.sheet import write_sheet
from railwright.executor.connections import Connections
from railwright.executor.fan_out import map_bounded
from railwright.importers.switches.resources import import_switches
from railwright.importers.switches.survey import Survey
from railwright.manifests.loading import Loaded
from railwright.sonic.credentials import Credentials
from railwright.sonic.readings import read_lldp
from railwright.topology.platforms import by_hwsku

_SAVE = "save each switch's configuration as SWITCH.json with `sonic-cfggen -d --print-data`"


async def run(command: ImportSwitchesCommand) -> bool:
    given = command.hosts or ()
    hosts = [parse_address("--host", host, command.transport, ssh=command.ssh) for host in given]
    check_fabric_name(command.fabric)
    with progress("Reading switches"):
        surveys = survey_folder(command.folder) if command.folder else []
        surveys += await survey_hosts(hosts) if hosts else []
        drafts = import_switches(surveys, command.fabric, command.external or ())
    if command.sheet:
        loaded = Loaded()
        for draft in (draft for draft in drafts if draft.kind == "Platform"):
            loaded.add(draft.resource)
        with command.sheet.open("w", encoding="utf-8", newline="") as out:
            resources = [draft.resource for draft in drafts if draft.kind == "Switch"]
            write_sheet(resources, by_hwsku(loaded.resources), out)
    return show_drafts(drafts, command.as_json)


def survey_folder(folder: Path) -> list[Survey]:
    """Reads each SWITCH.json, and raises all errors together."""
    if not folder.is_dir():
        raise UserError(f"{folder} is not a folder; give one, and {_SAVE}")
    paths = [p for p in folder.iterdir() if p.suffix.lower() == ".json" and p.name[0] != "."]
    if not paths:
        raise UserError(f"{folder} holds no .json file; {_SAVE}")
    surveys, problems = [], []
    for path in sorted(paths, key=lambda path: natural(path.stem)):
        if not is_name(path.stem) or path.suffix != ".json":
            problem = "the file names the Switch, in lower-case letters, digits, '-' and '.'"
            problems.append(f"{path}: {problem}; rename it {as_name(path.stem) or 'SWITCH'}.json")
            continue
        try:
            surveys.append(Survey(path.stem, loads(read_file(path, SWITCH_BYTES))))
        except OSError as error:
            problems.append(f"{path}: {error.strerror}; {_SAVE}")
        except ValueError as error:
            problems.append(f"{path}: {error}; {_SAVE}")
    if problems:
        raise UserError("\n".join(problems))
    return surveys


async def survey_hosts(hosts: Sequence[Management]) -> list[Survey]:
    """Reads live switches. Raises if any fails, since links to that one would be misclassified."""
    login = Credentials.from_environment(os.environ)

    async def credentials() -> Credentials:
        return login

    connections = Connections(credentials)

    async def read(host: Management) -> Survey | str:
        switch = "{}:{}".format(*host.endpoint)
        try:
            async with connections.briefly(switch, host) as client:
                config, version = await client.read_config(), await client.read_version()
                branch, neighbours = Facts(version).branch, await read_lldp(client)
                return Survey(as_name(switch), config, host, branch, neighbours)
        except UserError as error:
            return f"{switch}: {error}"

    results = await map_bounded(read, {host.endpoint: host for host in hosts}.values())
    if problems := [result for result in results if isinstance(result, str)]:
        raise UserError("\n".join(problems))
    surveys = [result for result in results if isinstance(result, Survey)]
    names = Counter(as_name(survey.hostname) for survey in surveys)
    for survey in surveys:
        # Every stock image has the hostname `sonic`, so the address tells those apart.
        name = as_name(survey.hostname)
        survey.name = name if name and names[name] == 1 else as_name(f"{name}-{survey.name}")
    return surveys
