"""The part of a kubelet that serves the start gate: the waiter's volume, and its process."""

import asyncio
import sys
import tempfile
from collections.abc import AsyncIterator, Mapping
from pathlib import Path

from railwright.kube import waiter
from railwright.kube.client import POD, Json, KubeClient
from railwright.kube.injection import GATE
from railwright.lab.cluster.errors import ClusterError


def gate_files(pod: Json) -> dict[str, str]:
    """What a kubelet would put in the waiter's volume, by path."""
    metadata = pod["metadata"]
    annotations = metadata.get("annotations", {}).items()
    fields = {f"metadata.annotations['{key}']": value for key, value in annotations}
    fields["metadata.uid"] = metadata["uid"]
    return {
        item["path"]: fields.get(item["fieldRef"]["fieldPath"], "")
        for volume in pod["spec"].get("volumes", ())
        if volume["name"] == GATE
        for item in volume["downwardAPI"]["items"]
    }


def is_held(pod: Json) -> bool:
    files = gate_files(pod)
    releases = (text for path, text in files.items() if path.endswith(waiter.RELEASED))
    return any(text != files[waiter.UID_FILE] for text in releases)


def project(files: Mapping[str, str], folder: Path) -> None:
    for path, text in files.items():
        (folder / path).parent.mkdir(exist_ok=True)
        (folder / "draft").write_text(text, encoding="utf-8")
        (folder / "draft").replace(folder / path)


async def waiter_log(client: KubeClient, pod: Json) -> AsyncIterator[str]:
    """Runs a pod's waiter here, with the arguments that it was given, and yields its lines."""
    name, namespace = pod["metadata"]["name"], pod["metadata"]["namespace"]
    _, *arguments = pod["spec"]["initContainers"][0]["command"]
    with tempfile.TemporaryDirectory(prefix="railwright-") as folder:
        project(gate_files(pod), Path(folder))
        process = await asyncio.create_subprocess_exec(
            *(sys.executable, "-m", waiter.__name__, f"--folder={folder}", *arguments),
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.STDOUT,
        )

        async def follow() -> None:
            while True:
                await asyncio.sleep(waiter.POLL_SECONDS)
                project(gate_files(await client.get(POD, name, namespace)), Path(folder))

        following = asyncio.create_task(follow())
        try:
            assert process.stdout
            async for line in process.stdout:
                yield line.decode().rstrip()
            if await process.wait():
                raise ClusterError(f"The waiter of {namespace}/{name} failed")
        finally:
            following.cancel()
            if process.returncode is None:
                process.kill()
                await process.wait()
