"""`lab kubelets`: runs the start gate's demonstration on real kubelets."""

import logging

from railwright.cli.lab import KubeletsCommand
from railwright.cli.shared.running import log_to_stderr
from railwright.cli.shared.terminal import Terminal
from railwright.lab.demos.kubelets import run_kubelets


async def run(command: KubeletsCommand) -> bool:
    log_to_stderr(logging.ERROR)
    await run_kubelets(Terminal(), command.clone)
    return True
