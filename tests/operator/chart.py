"""The Helm chart, really installed on the local control plane."""

import base64
import json
import subprocess
from dataclasses import dataclass
from pathlib import Path

import typer
import yaml

from railwright.cli.main import app
from railwright.lab.cluster import ControlPlane
from railwright.lab.cluster.programs import HELM, ensure_programs

CHART = Path(__file__).parents[2] / "deploy" / "chart"
NAMESPACE = "railwright-system"
ACCOUNT = f"system:serviceaccount:{NAMESPACE}:railwright"
VALUES = {
    "webhook": {"certificates": {"extraAddresses": ["127.0.0.1"]}},
    "slurm": {"clusters": ["hpc", "other"]},
}


class HelmError(Exception):
    pass


@dataclass(frozen=True)
class Release:
    control_plane: ControlPlane
    directory: Path

    @property
    def kubeconfig(self):
        """With the token of the chart's ServiceAccount."""
        return self.directory / "operator.kubeconfig"

    @property
    def certs(self):
        """The webhook's Secret, as a pod would see it."""
        return self.directory / "certs"

    def helm(self, *args, values=VALUES):
        """Runs Helm as the administrator, with none of the user's own settings."""
        flags = ["--namespace", NAMESPACE, *(["--values", "-"] if values else [])]
        result = subprocess.run(
            [ensure_programs(bundle=HELM) / "helm", *args, *flags],
            env={"HOME": self.directory, "KUBECONFIG": self.control_plane.kubeconfig},
            input=json.dumps(values),
            capture_output=True,
            text=True,
        )
        if result.returncode:
            raise HelmError(result.stdout + result.stderr)
        return result.stdout

    def get(self, kind, name):
        return json.loads(self.control_plane.kubectl("get", kind, name, "-n", NAMESPACE, "-ojson"))


def install(control_plane, directory):
    release = Release(control_plane, directory)
    release.certs.mkdir(parents=True, exist_ok=True)
    release.helm("install", "railwright", CHART, "--create-namespace")
    control_plane.wait_for_crds()
    release.kubeconfig.unlink(missing_ok=True)
    control_plane.write_kubeconfig(release.kubeconfig, NAMESPACE, "railwright")
    for name, content in release.get("secret", "railwright-webhook")["data"].items():
        (release.certs / name).write_bytes(base64.b64decode(content))
    return release


def rendered(release, values):
    text = release.helm(
        "template", "railwright", CHART, values={"crds": {"install": False}} | values
    )
    return {
        (d["kind"], d["metadata"]["name"]): d for d in yaml.load_all(text, yaml.CSafeLoader) if d
    }


def operator_container(release, values):
    pod = rendered(release, values)["Deployment", "railwright"]["spec"]["template"]["spec"]
    return pod["containers"][0]


def options_of(container):
    name, *args = container["args"]
    return typer.main.get_command(app).commands[name].make_context(name, args).params
