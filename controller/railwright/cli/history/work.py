"""`history`: lists the recorded Sets."""

from dataclasses import replace

from railwright.cli.history import HistoryCommand
from railwright.cli.shared.diffs import step_lines, steps_json
from railwright.cli.shared.output import out, print_json, say
from railwright.common.errors import UserError
from railwright.common.text import counted, suggest
from railwright.configdb.secrecy import without_secrets
from railwright.executor.history import History, HistoryRecord
from railwright.executor.state_folder import StateFolder


async def run(command: HistoryCommand) -> bool:
    names = command.switches or []
    inputs = await command.source.load_fabrics()
    fabrics = {name: t.fabric for t in inputs.topologies.values() for name in t.switches}
    if unknown := [name for name in names if name not in fabrics]:
        hint = suggest(unknown[0], fabrics, "check the input")
        raise UserError(f"There is no Switch {unknown[0]}; {hint}")
    found: list[tuple[str, HistoryRecord]] = []
    async with command.source.state_stores(StateFolder(command.state)) as state_store_of:
        for name in dict.fromkeys(names or fabrics):
            records = await History(state_store_of(fabrics[name]), name).records("history", "jobs")
            found += [(name, _redacted(record)) for record in records]
    found.sort(key=lambda pair: pair[1].time)
    shown = found[-command.last :]
    if command.as_json:
        sets = [vars(r) | {"switch": name, "edits": steps_json(r.steps)} for name, r in shown]
        print_json({"ok": True, "sets": sets, "older": len(found) - len(shown)})
        return True
    if not found:
        say("Nothing is recorded. Is this the --state, or the cluster, that wrote to them?")
    if older := len(found) - len(shown):
        say(f"({counted(older, 'older Set')}; see --last)", "dim")
    for name, record in shown:
        rollout = f", rollout {record.rollout}" if record.rollout else ""
        what = f"{record.stage}, {counted(len(record.edits), 'edit')}{rollout}"
        say(f"{record.time}  {name}: {what}, by {record.by}", "bold")
        say(f"    {record.reason}: {record.why}")
        if record.error:
            say(f"    failed: {record.error}", "red")
        if command.diff:
            out.print(*step_lines(record.steps), sep="\n")
    return True


def _redacted(record: HistoryRecord) -> HistoryRecord:
    """Removes secrets from the record's messages, which an earlier release may have stored."""
    nodes = [(key, entry) for key, step in record.steps.items() for entry in step]
    why, error = without_secrets(record.why), without_secrets(record.error, nodes)
    return replace(record, why=why, error=error)
