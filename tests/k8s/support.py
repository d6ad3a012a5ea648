"""Small things that the cluster tests share."""

import asyncio
from collections.abc import AsyncIterator, Callable, Coroutine
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

import yaml

from railwright.k8s.kinds import Json


async def until(condition: Callable[[], object]) -> None:
    """Wait for a condition, which may be a coroutine function."""
    async with asyncio.timeout(30):
        while not (await met if asyncio.iscoroutine(met := condition()) else met):
            await asyncio.sleep(0.02)


@asynccontextmanager
async def running(work: Coroutine[Any, Any, Any]) -> AsyncIterator[asyncio.Task[Any]]:
    task = asyncio.create_task(work)
    try:
        yield task
    finally:
        task.cancel()
        await asyncio.wait([task])


def config_map(namespace: str, name: str, **data: str) -> Json:
    metadata = {"name": name, "namespace": namespace, "labels": {"test": namespace}}
    return {"metadata": metadata, "data": data}


def edited_kubeconfig(
    original: Path, copy: Path, *, server: str | None = None, user: Json | None = None
) -> Path:
    config = yaml.safe_load(original.read_text())
    if server:
        config["clusters"][0]["cluster"]["server"] = server
    if user:
        config["users"][0]["user"] = user
    copy.write_text(yaml.safe_dump(config))
    return copy
