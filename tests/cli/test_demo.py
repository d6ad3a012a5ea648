"""The demo as a process, and the other commands against what it leaves running."""

import json
import re
import shlex
import signal
import subprocess
from http.client import HTTPConnection
from pathlib import Path

from tests.cli.conftest import RAILWRIGHT


def test_the_demo_tells_its_story_and_with_keep_can_be_used_until_interrupted(cli, monkeypatch):
    with subprocess.Popen(
        [RAILWRIGHT, "demo", "--keep"], stdout=subprocess.PIPE, text=True
    ) as demo:
        try:
            story = ""
            while "Ctrl-C" not in story:
                line = demo.stdout.readline()
                assert line, story
                story += line
            assert story.count("Proved on training") == 2
            assert "speech (6 ports), vision (6 ports)" in story
            assert "speech (12 ports)" in story
            assert story.rindex("- ACL_RULE|RW_ISOLATE|RW_vision") < story.rindex(
                "+ ACL_RULE|RW_ISOLATE|RW_speech"
            )
            assert "jobset.jobset.x-k8s.io/finetune created" in story
            assert "NCCL_IB_TC=106" in story
            assert story.index("Waiting for fabric training: Programming: rail-1") < story.index(
                "Released after"
            )
            assert " 0 port flaps." in story

            address, token = re.search(
                r"http://(\S+)/\n.*token:\n  (\S+)", story, re.DOTALL
            ).groups()
            dashboard = HTTPConnection(address)
            dashboard.request(
                "GET", "/api/v1/fabrics/training", headers={"Authorization": f"Bearer {token}"}
            )
            overview = json.load(dashboard.getresponse())
            dashboard.close()
            assert (overview["live"], overview["switches"][0]["tenants"]) == (True, {"speech": 6})

            advice = [
                line[4:]
                for line in story.partition("still running")[2].splitlines()
                if line.startswith("  $ ")
            ]
            kubeconfig = shlex.split(advice[0])[1].removeprefix("KUBECONFIG=")
            monkeypatch.setenv("KUBECONFIG", kubeconfig)
            assert "An operator manages rail-0" in cli("apply --from-cluster", status=1)
            assert cli("plan --from-cluster -o json")["stages"] == []
            result = subprocess.run(
                ["bash", "-ec", "\n".join(advice)], capture_output=True, text=True, check=False
            )
            assert (result.returncode, "Proved on training" in result.stdout) == (0, True), result
        finally:
            demo.send_signal(signal.SIGINT)
        assert demo.wait() == 0
    assert not Path(kubeconfig).exists()
