"""What the Dockerfiles make."""

import json
import tarfile

import pytest

from railwright.k8s.kinds import POD
from railwright.lab.kubelet_site import SYSTEM_NODE, TRAINER, pod_spec
from railwright.lab.kubelets import images

pytestmark = pytest.mark.asyncio(loop_scope="session")

COUNT_COMPILED = """
import os, sys, railwright.operator.manager, railwright.cli.main
files = [getattr(module, "__cached__", None) for module in sys.modules.values()]
files = [file for file in files if file]
print("Modules:", len(files), "without bytecode:", [f for f in files if not os.path.exists(f)])
"""


async def test_the_gates_image_has_only_the_script_and_busybox(site):
    with tarfile.open(site.images.gate) as archive:
        (manifest,) = json.load(archive.extractfile("manifest.json"))
        (layer,) = manifest["Layers"]
        with tarfile.open(fileobj=archive.extractfile(layer)) as files:
            names = {file.name for file in files if not file.isdir()}
    programs = ("railwright-gate", "busybox", "sh", "sha256sum", "sleep", "timeout", "wget")
    assert names == {f"bin/{name}" for name in programs}


async def test_the_operators_image_has_bytecode_and_can_be_the_gate(site):
    spec = pod_spec([SYSTEM_NODE], gpus=0)
    script = 'python -B -c "$0"; railwright-gate --timeout=0 training'
    command = ["sh", "-c", script, COUNT_COMPILED]
    spec["containers"][0] |= {"image": images.OPERATOR, "command": command}
    spec["nodeName"] = SYSTEM_NODE
    metadata = {"name": "image", "namespace": "default"}
    pod = await site.client.create(POD, {"metadata": metadata, "spec": spec})
    await site.line_from(pod, TRAINER, "Cannot read the gate's volume: /var/run/railwright")
    _, count, lacking = (await site.line_from(pod, TRAINER, "Modules")).text.split(" ", 2)
    assert (int(count) > 500, lacking) == (True, "without bytecode: []")
