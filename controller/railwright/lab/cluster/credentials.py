"""The key, certificate and tokens of one control plane."""

import base64
import secrets
from collections.abc import Mapping
from pathlib import Path

import yaml

from railwright.lab.twin.pki import Authority

LOOPBACK = "127.0.0.1"
CONTEXT = "railwright-lab"
SCHEDULER = "kube-scheduler"
CONTROLLER_MANAGER = "kube-controller-manager"


class Credentials:
    """One key serves TLS and signs service account tokens. The certificate file includes its CA."""

    def __init__(self, directory: Path) -> None:
        self.token = secrets.token_urlsafe()
        self.key = directory / "server.key"
        self.certificate = directory / "server.crt"
        self.token_file = directory / "tokens.csv"
        self.kubeconfig = directory / "kubeconfig"

    def write(self, address: str, port: int) -> None:
        authority = Authority(CONTEXT, days=365)
        identity = authority.issue("kube-apiserver", hosts=[address])
        _write_private(self.key, identity.key.decode())
        _write_private(self.certificate, (identity.certificate + authority.certificate).decode())
        server, trusted = f"https://{address}:{port}", base64.b64encode(authority.certificate)
        self._cluster = {"server": server, "certificate-authority-data": trusted.decode()}
        self.write_kubeconfig(self.kubeconfig, self.token)
        users = [f"{self.token},admin,admin,system:masters\n"]
        for program in (SCHEDULER, CONTROLLER_MANAGER):
            token = secrets.token_urlsafe()
            self.write_kubeconfig(self.kubeconfig_of(program), token)
            users.append(f"{token},system:{program},{program}\n")
        _write_private(self.token_file, "".join(users))

    def kubeconfig_of(self, program: str) -> Path:
        return self.kubeconfig.with_name(f"{program}.kubeconfig")

    def write_kubeconfig(self, path: Path, token: str) -> None:
        _write_private(path, self._kubeconfig({"token": token}))

    def write_node_kubeconfig(self, path: Path, node: str) -> None:
        """Writes a kubeconfig that impersonates the node, and so has only its name and rights."""
        user = {"token": self.token, "as": f"system:node:{node}", "as-groups": ["system:nodes"]}
        _write_private(path, self._kubeconfig(user))

    def _kubeconfig(self, user: Mapping[str, object]) -> str:
        kubeconfig = {
            "apiVersion": "v1",
            "kind": "Config",
            "clusters": [{"name": CONTEXT, "cluster": self._cluster}],
            "users": [{"name": CONTEXT, "user": user}],
            "contexts": [{"name": CONTEXT, "context": {"cluster": CONTEXT, "user": CONTEXT}}],
            "current-context": CONTEXT,
        }
        return yaml.safe_dump(kubeconfig)


def _write_private(path: Path, text: str) -> None:
    path.touch(mode=0o600, exist_ok=False)
    path.write_text(text)
