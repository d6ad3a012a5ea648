"""`quarantine release`: records that no lost pod is running on a node."""

from railwright.api.reasons import Reason
from railwright.cli.quarantine import ReleaseCommand
from railwright.cli.shared.running import confirm
from railwright.cli.shared.transcript import Transcript
from railwright.common.text import counted, listed
from railwright.operator import quarantine


async def run(command: ReleaseCommand) -> bool:
    node = command.node
    transcript = Transcript(command.as_json)
    async with command.source.connect() as client:
        intents = await quarantine.intents_holding(client, node)
        jobs = f"{counted(len(intents), 'job')} ({listed(map(quarantine.key_of, intents))})"
        confirm(
            f"Pods of {jobs} were lost on {node}, and may run on. You confirm that they do not: "
            "the node is off, has been restarted, or you have seen their processes gone. "
            "If one survives, it can reach the next tenant that gets the node's ports.",
            yes=command.yes,
        )
        for intent in intents:
            subject = f"FabricIntent {quarantine.key_of(intent)}"
            releasing = quarantine.release(client, intent, node)
            await transcript.attempt(subject, Reason.NOT_RELEASED, releasing)
    return transcript.end(f"The operator now revokes the ports of {node}, and lifts its taint.")
