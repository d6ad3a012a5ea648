"""`operator` and `demo`."""

import logging
import textwrap
from collections.abc import Sequence
from pathlib import Path

from railwright.analysis.verify import Proof
from railwright.api.faults import counted, listed
from railwright.app.operator import Operator
from railwright.cli.diffs import sent_lines
from railwright.cli.output import out, say
from railwright.cli.proofs import show_proof
from railwright.cli.running import log_to_stderr
from railwright.kube.client import KubeClient
from railwright.kube.controller import Settings
from railwright.rollout.events import BatchStarted, Event, Sent

log = logging.getLogger(__name__)


async def operator(kubeconfig: Path | None, namespace: str) -> bool:
    log_to_stderr(logging.INFO)
    async with KubeClient.connect(kubeconfig) as client:
        await Operator(client, Settings(namespace, on_event=_log_set)).run()


def _log_set(event: Event) -> None:
    if isinstance(event, BatchStarted):
        log.info("Rollout %s: a batch of %s", event.rollout, listed(event.batch))
    if isinstance(event, Sent):
        change = event.change
        what = f"{change.target}: {change.stage} Set of {counted(len(change.edits), 'edit')}"
        if event.error:
            log.warning("%s failed after %.2f s: %s", what, event.seconds, event.error)
        else:
            log.info("%s took %.2f s", what, event.seconds)


class _Terminal:
    def heading(self, text: str) -> None:
        say(f"\n{text}", "bold cyan")

    def say(self, text: str) -> None:
        say(f"  {text}")

    def command(self, line: str, output: str = "") -> None:
        say(f"  $ {line}", "bold")
        if output:
            say(textwrap.indent(output.rstrip(), "  "), "dim")

    def sets(self, sent: Sequence[Sent]) -> None:
        for one in sent:
            out.print(*sent_lines(one), sep="\n")

    def proof(self, proof: Proof) -> None:
        show_proof(proof, "  ")


async def demo(*, keep: bool, delays: bool) -> bool:
    from railwright.app.demo import run_demo

    log_to_stderr(logging.ERROR)
    await run_demo(_Terminal(), keep=keep, delays=delays)
    return True
