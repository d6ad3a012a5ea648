"""Prints the steps of a demonstration, for `demo`, `lab packets` and `lab kubelets`."""

import textwrap
from collections.abc import Sequence

from railwright.cli.shared.diffs import sent_lines
from railwright.cli.shared.output import out, say
from railwright.cli.shared.proof_output import show_proof
from railwright.executor.events import Sent
from railwright.verify.proof import Proof


class Terminal:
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
