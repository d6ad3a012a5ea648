"""`lab kubelets`."""

import logging
from pathlib import Path

from railwright.cli.operator.work import Terminal
from railwright.cli.shared.running import log_to_stderr
from railwright.lab.demos.kubelets import run_kubelets


async def run(clone: Path) -> bool:
    log_to_stderr(logging.ERROR)
    await run_kubelets(Terminal(), clone)
    return True
