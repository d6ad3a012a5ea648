"""`host apply`: `host check`, which first corrects what differs."""

from railwright.cli.host import HostApplyCommand, check


async def run(command: HostApplyCommand) -> bool:
    return await check.run(command, write=True)
