"""Simulates what a kubelet does for the start gate: projects its volume, and runs its script."""

import asyncio
import shutil
import tempfile
from collections.abc import AsyncIterator, Mapping
from pathlib import Path

from railwright.agents import gate
from railwright.k8s.client import KubeClient
from railwright.k8s.kinds import POD, Json
from railwright.lab.cluster.errors import ClusterError
from railwright.operator.sources.pods import GATE

_POLL_SECONDS = 0.05


def gate_files(pod: Json) -> dict[str, str]:
    """Returns the files that a kubelet would put in the start gate's volume, by path."""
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
    releases = (text for path, text in files.items() if path.endswith(gate.RELEASED))
    return any(text != files[gate.UID_FILE] for text in releases)


def project(files: Mapping[str, str], folder: Path) -> None:
    """Writes the files as a kubelet does: to a new folder, which is swapped in atomically."""
    version, link = Path(tempfile.mkdtemp(prefix="..", dir=folder)), folder / "..data"
    for path, text in files.items():
        (version / path).parent.mkdir(exist_ok=True)
        (version / path).write_text(text, encoding="utf-8")
    last = link.resolve() if link.exists() else None
    (folder / "..data_tmp").symlink_to(version.name)
    (folder / "..data_tmp").replace(link)
    if last:
        shutil.rmtree(last)


async def gate_log(client: KubeClient, pod: Json) -> AsyncIterator[str]:
    """Runs a pod's start gate as a local process, with the pod's arguments, and yields its log."""
    name, namespace = pod["metadata"]["name"], pod["metadata"]["namespace"]
    _, *arguments = pod["spec"]["initContainers"][0]["command"]
    with tempfile.TemporaryDirectory(prefix="railwright-") as folder:
        project(gate_files(pod), Path(folder))
        process = await asyncio.create_subprocess_exec(
            *("/bin/sh", str(gate.SCRIPT), f"--folder={folder}", *arguments),
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.STDOUT,
        )

        async def follow() -> None:
            while True:
                await asyncio.sleep(_POLL_SECONDS)
                project(gate_files(await client.get(POD, name, namespace)), Path(folder))

        following = asyncio.create_task(follow())
        try:
            assert process.stdout
            async for line in process.stdout:
                yield line.decode().rstrip()
            if await process.wait():
                raise ClusterError(f"The start gate of {namespace}/{name} failed")
        finally:
            following.cancel()
            if process.returncode is None:
                process.kill()
                await process.wait()
