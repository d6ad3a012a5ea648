"""Runs the cluster's commands in this process, so that the simulated switches can answer."""

import itertools
import json

from railwright.cli.isolation import CloseCommand, OpenCommand, close_in_cluster
from railwright.cli.plan import PlanCommand
from railwright.cli.quarantine import ReleaseCommand
from railwright.cli.shared.options import Format
from railwright.cli.status import StatusCommand
from railwright.cli.uninstall import UninstallCommand
from railwright.cli.validate import ValidateCommand
from railwright.cli.verify import VerifyCommand
from railwright.executor import applying
from railwright.executor.shared import Timing
from railwright.k8s.kinds import Kind
from tests.fabrics import clos, topology_of
from tests.operator.chart import NAMESPACE
from tests.operator.site import SERVICE_ACCOUNT
from tests.witness import passing

TOPOLOGY = topology_of(clos(rails=1))
RBAC = "rbac.authorization.k8s.io/v1"
BINDINGS = {
    "ClusterRole": Kind(RBAC, "ClusterRoleBinding", "clusterrolebindings", namespaced=False),
    "Role": Kind(RBAC, "RoleBinding", "rolebindings", namespaced=True),
}
# What docs/reference/permissions.md says to bind.
ENGINEER = [("ClusterRole", "railwright-engineer")]
RESPONDER = [(kind, "railwright") for kind in BINDINGS]
UNINSTALLER = [*ENGINEER, *RESPONDER, *((kind, "railwright-uninstall") for kind in BINDINGS)]
_people = itertools.count()


class Commands:
    """Each method runs a command, and returns its JSON document."""

    def __init__(self, kubeconfig, state, capsys):
        self._state, self._capsys = state, capsys
        self._cluster = {"from_cluster": True, "kubeconfig": str(kubeconfig)}
        self.warnings = ""

    async def bound_to(self, site, roles):
        """The same commands, run by someone who has only these roles."""
        name, state = f"person-{next(_people)}", self._state
        account = {"name": name, "namespace": NAMESPACE}
        await site.kube.create(SERVICE_ACCOUNT, {"metadata": account})
        for kind, role in roles:
            binding = {
                "metadata": account | {"name": f"{name}-{role}"},
                "roleRef": {"kind": kind, "name": role},
                "subjects": [{"kind": "ServiceAccount", **account}],
            }
            await site.kube.create(BINDINGS[kind], binding)
        site.release.control_plane.write_kubeconfig(state / name, NAMESPACE, name)
        return Commands(state / name, state, self._capsys)

    async def _run(self, command, **options):
        succeeded = await command(**self._cluster, output=Format.json, **options).run()
        output, self.warnings = self._capsys.readouterr()
        document = json.loads(output)
        assert document["ok"] == succeeded
        return document

    async def open(self):
        return await self._run(OpenCommand, fabric="f", yes=True, state=self._state)

    async def close(self, seconds=45):
        return await self._run(CloseCommand, fabric="f", timeout=seconds, state=self._state)

    async def status(self):
        return (await self._run(StatusCommand, fabric="f"))["fabrics"][0]

    async def plan(self):
        return await self._run(PlanCommand, state=self._state)

    async def verify(self):
        return await self._run(VerifyCommand)

    async def validate(self):
        return await self._run(ValidateCommand)

    async def release(self, node):
        return await self._run(ReleaseCommand, node=node, yes=True)

    async def uninstall(self, **flags):
        return await self._run(UninstallCommand, yes=True, state=self._state, **flags)

    async def uninstall_as_text(self, **flags):
        assert await UninstallCommand(**self._cluster, yes=True, state=self._state, **flags).run()
        return self._capsys.readouterr().out


def quick_commands(control_plane, tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(close_in_cluster, "POLL_SECONDS", 0.2)
    monkeypatch.setattr(
        applying, "TIMING", Timing(first_retry=0.01, attempts=3, programming=30, control_plane=0)
    )
    return Commands(control_plane.kubeconfig, tmp_path, capsys)


def problems(document):
    return [(problem["subject"], problem["reason"]) for problem in document["problems"]]


def everything_passing(site):
    return set().union(*(passing(twin, TOPOLOGY) for twin in site.twins.values()))


def watch_moves(site, kept):
    """Returns a list that records, after each move on any switch, which of `kept` are cut."""
    cuts = []
    for twin in site.twins.values():
        twin.on_move = lambda _: cuts.append(kept - everything_passing(site))
    return cuts
