"""Starts and stops etcd, the API server, the scheduler and the controller manager."""

import fcntl
import json
import shutil
import socket
import ssl
import time
from collections.abc import Callable
from contextlib import ExitStack, closing
from http import HTTPStatus
from http.client import HTTPException, HTTPSConnection
from pathlib import Path
from typing import Self

from railwright.lab.cluster.credentials import CONTROLLER_MANAGER, LOOPBACK, SCHEDULER, Credentials
from railwright.lab.cluster.errors import ClusterError
from railwright.lab.cluster.processes import ProcessGroup
from railwright.lab.cluster.programs import HELM, ensure_programs, programs_directory

START_SECONDS = 90
POLL_SECONDS = 0.05

# etcd has no authentication here, so it listens on sockets in a private directory. It insists on a
# port, which only becomes part of the file's name.
ETCD_SOCKET = "etcd.sock:0"
ETCD_PEER_SOCKET = "etcd-peer.sock:0"

# No node lifecycle controller: it would taint simulated nodes for sending no heartbeats.
CONTROLLERS = (
    "clusterrole-aggregation-controller",
    "garbage-collector-controller",
    "job-controller",
    "namespace-controller",
    "pod-garbage-collector-controller",
    "resourceclaim-controller",
    "serviceaccount-controller",
    "statefulset-controller",
)
KUBELET_CONTROLLERS = (
    "deployment-controller",
    "endpointslice-controller",
    "replicaset-controller",
    "resourcequota-controller",
    "root-ca-certificate-publisher-controller",
)
SERVICE_ADDRESS, SERVICE_PORT = "10.96.0.1", 443
"""Where pods look for the API server."""
# There is no kube-proxy or DNS, so the API server dials webhooks and kubelets by IP address.
_KUBELET_FLAGS = {
    "authorization-mode": "Node,RBAC",
    "enable-admission-plugins": "NodeRestriction",
    "enable-aggregator-routing": "true",
    "kubelet-preferred-address-types": "InternalIP",
}


class ControlPlane:
    """A fresh, empty cluster, as a context manager that any thread may enter.

    Its files and logs go in `directory/control-plane`, which only this user can read. With
    `for_kubelets` it must run in the kubelets' private network, where it listens on its Service's
    address.
    """

    def __init__(self, directory: Path, *, for_kubelets: bool = False) -> None:
        self._for_kubelets = for_kubelets
        self._address = SERVICE_ADDRESS if for_kubelets else LOOPBACK
        self._directory = directory.absolute() / "control-plane"
        self._credentials = Credentials(self._directory)
        self.kubeconfig = self._credentials.kubeconfig
        self.etcd_socket = self._directory / ETCD_SOCKET
        self.kubectl_path = programs_directory() / "kubectl"

    def __enter__(self) -> Self:
        programs = ensure_programs()
        with ExitStack() as cleanup:
            self._claim_directory(cleanup)
            self._port = SERVICE_PORT if self._for_kubelets else free_port()
            self._credentials.write(self._address, self._port)
            self._processes = ProcessGroup(programs, self._directory)
            cleanup.callback(self._processes.close)
            self._start_etcd()
            self._start_api_server()
            self._start_controllers()
            self._cleanup = cleanup.pop_all()
        return self

    def __exit__(self, *exception: object) -> None:
        self._cleanup.close()

    @property
    def pids(self) -> dict[str, int]:
        """Each program's process id, by its name."""
        return self._processes.pids

    def kubectl(self, *args: str, input: str | None = None) -> str:
        """Runs kubectl as the administrator and returns its output."""
        flags = (f"--kubeconfig={self.kubeconfig}", f"--cache-dir={self._directory / 'kubectl'}")
        result = self._processes.run("kubectl", *flags, *args, input=input)
        if result.returncode != 0:
            self.check()
            raise ClusterError(f"kubectl {' '.join(args)} failed: {result.stderr.strip()}")
        return result.stdout

    def wait_for_crds(self) -> None:
        """`kubectl wait` is no use here: it fails on a CRD that has no conditions yet."""

        def are_established() -> bool:
            crds = json.loads(self.kubectl("get", "crd", "-o", "json"))["items"]
            found = (each for crd in crds for each in crd["status"].get("conditions") or ())
            states = [(condition["type"], condition["status"]) for condition in found]
            return states.count(("Established", "True")) == len(crds)

        self._wait_for("kube-apiserver", are_established)

    def token_of(self, namespace: str, service_account: str) -> str:
        """Returns a ServiceAccount's token, valid for a day."""
        token = self.kubectl("create", "token", service_account, "-n", namespace, "--duration=24h")
        return token.strip()

    def write_kubeconfig(self, path: Path, namespace: str, service_account: str) -> None:
        """Writes a kubeconfig that acts as the ServiceAccount."""
        self._credentials.write_kubeconfig(path, self.token_of(namespace, service_account))

    def write_node_kubeconfig(self, path: Path, node: str) -> None:
        self._credentials.write_node_kubeconfig(path, node)

    def helm(self, *args: str, input: str | None = None) -> str:
        """Runs Helm as the administrator, with none of the user's own settings."""
        settings = (f"HOME={self._directory}", f"KUBECONFIG={self.kubeconfig}")
        helm = str(ensure_programs(bundle=HELM) / "helm")
        result = self._processes.run("/usr/bin/env", "-i", *settings, helm, *args, input=input)
        if result.returncode != 0:
            raise ClusterError(f"helm {' '.join(args)} failed: {result.stderr.strip()}")
        return result.stdout

    def check(self) -> None:
        """Raises, with the end of its log, if one of the programs has died."""
        self._processes.check()

    def restart_api_server(self) -> None:
        """Crashes the API server and restarts it at the same address, with the same objects."""
        self._processes.kill("kube-apiserver")
        self._start_api_server()

    def _claim_directory(self, cleanup: ExitStack) -> None:
        """Locks and empties the directory. Raises if a running control plane is using it."""
        self._directory.parent.mkdir(parents=True, exist_ok=True)
        lock = cleanup.enter_context(self._directory.with_suffix(".lock").open("w"))
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise ClusterError(f"A control plane is already running in {self._directory}") from None
        shutil.rmtree(self._directory, ignore_errors=True)
        self._directory.mkdir(mode=0o700)

    def _start_etcd(self) -> None:
        flags = {
            "data-dir": "etcd",
            "listen-client-urls": f"unix://{ETCD_SOCKET}",
            "advertise-client-urls": f"unix://{ETCD_SOCKET}",
            "listen-peer-urls": f"unix://{ETCD_PEER_SOCKET}",
            "initial-advertise-peer-urls": f"unix://{ETCD_PEER_SOCKET}",
            "initial-cluster": f"default=unix://{ETCD_PEER_SOCKET}",
            # Even a lone member waits out an election timeout before it serves.
            "heartbeat-interval": 20,
            "election-timeout": 100,
        }
        self._processes.start("etcd", flags)
        self._wait_for("etcd", self.etcd_socket.exists)

    def _start_api_server(self) -> None:
        flags = {
            "etcd-servers": f"unix://{ETCD_SOCKET}",
            "bind-address": self._address,
            "advertise-address": self._address,
            "secure-port": self._port,
            "tls-cert-file": self._credentials.certificate,
            "tls-private-key-file": self._credentials.key,
            "token-auth-file": self._credentials.token_file,
            "authorization-mode": "RBAC",
            "service-account-issuer": f"https://{LOOPBACK}",
            "service-account-key-file": self._credentials.key,
            "service-account-signing-key-file": self._credentials.key,
            "service-cluster-ip-range": "10.96.0.0/24",
            "allow-privileged": "true",
            # An Endpoints object may not name a loopback address.
            "endpoint-reconciler-type": "none",
            # Only the node lifecycle controller would lift a new node's not-ready taint.
            "disable-admission-plugins": "TaintNodesByCondition",
            # Streamed lists need progress notifications, which this etcd lacks.
            "feature-gates": "WatchList=false",
            **(_KUBELET_FLAGS if self._for_kubelets else {}),
        }
        self._processes.start("kube-apiserver", flags)
        self._wait_for("kube-apiserver", lambda: self._serves("/readyz"))

    def _start_controllers(self) -> None:
        """Starts the scheduler and controllers under their usual identities, for policies' sake."""
        controllers = CONTROLLERS + (KUBELET_CONTROLLERS if self._for_kubelets else ())
        manager = {"controllers": ",".join(controllers), "use-service-account-credentials": "true"}
        for program, own_flags in ((SCHEDULER, {}), (CONTROLLER_MANAGER, manager)):
            flags = {
                "kubeconfig": self._credentials.kubeconfig_of(program),
                "secure-port": 0,
                "leader-elect": "false",
                "kube-api-qps": 500,
                "kube-api-burst": 1000,
            }
            self._processes.start(program, {**flags, **own_flags})
        # Pods are refused until their namespace has this account.
        account = "/api/v1/namespaces/default/serviceaccounts/default"
        self._wait_for(CONTROLLER_MANAGER, lambda: self._serves(account))

    def _wait_for(self, program: str, is_ready: Callable[[], bool]) -> None:
        deadline = time.monotonic() + START_SECONDS
        while not is_ready():
            self.check()
            if time.monotonic() > deadline:
                raise self._processes.failure(program, f"was not ready after {START_SECONDS} s")
            time.sleep(POLL_SECONDS)
        self.check()

    def _serves(self, path: str) -> bool:
        context = ssl.create_default_context(cafile=self._credentials.certificate)
        headers = {"Authorization": f"Bearer {self._credentials.token}"}
        server = HTTPSConnection(self._address, self._port, timeout=5, context=context)
        with closing(server):
            try:
                server.request("GET", path, headers=headers)
                return server.getresponse().status == HTTPStatus.OK
            except (OSError, HTTPException):
                return False


def free_port() -> int:
    with socket.create_server((LOOPBACK, 0)) as probe:
        return int(probe.getsockname()[1])
