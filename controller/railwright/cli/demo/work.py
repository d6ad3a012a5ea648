"""`demo`: runs the two-tenant demonstration in the terminal."""

import logging

from railwright.cli.demo import DemoCommand
from railwright.cli.shared.running import log_to_stderr
from railwright.cli.shared.terminal import Terminal
from railwright.lab.demos.two_tenants import run_demo


async def run(command: DemoCommand) -> bool:
    log_to_stderr(logging.ERROR)
    await run_demo(Terminal(), keep=command.keep, delays=command.delays)
    return True
