"""`lab kubelets`."""

import logging
from pathlib import Path

from railwright.app.kubelet_story import run_kubelets
from railwright.cli.running import log_to_stderr
from railwright.cli.servers import Terminal


async def run(clone: Path) -> bool:
    log_to_stderr(logging.ERROR)
    await run_kubelets(Terminal(), clone)
    return True
