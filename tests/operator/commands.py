"""The commands for those who run the operator, in this process so that the twins can answer."""

import itertools
import json
from dataclasses import replace

from railwright.cli.apply import work as apply_work
from railwright.cli.apply.work import Request
from railwright.cli.isolation import closing
from railwright.cli.isolation import work as isolation_work
from railwright.cli.shared.running import Source
from railwright.cli.status import output as status_output
from railwright.cli.uninstall import work as uninstall_work
from railwright.cli.validate import work as validate_work
from railwright.cli.verify import work as verify_work
from railwright.executor import applying
from railwright.executor.shared import Timing
from railwright.k8s.kinds import Kind
from railwright.planner.approval import Approval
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
    """Each gives its JSON document."""

    def __init__(self, kubeconfig, state, capsys):
        self._source, self._capsys = Source([], kubeconfig), capsys
        self._request = Request(self._source, state, as_json=True)
        self.warnings = ""

    async def bound_to(self, site, roles):
        """The same commands, run by someone who has only these roles."""
        name, state = f"person-{next(_people)}", self._request.state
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

    async def _run(self, command):
        succeeded = await command
        output, self.warnings = self._capsys.readouterr()
        document = json.loads(output)
        assert document["ok"] == succeeded
        return document

    async def open(self):
        return await self._run(isolation_work.open_isolation(self._request, "f", yes=True))

    async def close(self, seconds=45):
        return await self._run(
            isolation_work.close_isolation(self._request, "f", Approval(), seconds)
        )

    async def status(self):
        return (await self._run(status_output.status(self._source, "f", as_json=True)))["fabrics"][
            0
        ]

    async def plan(self):
        return await self._run(apply_work.plan(self._request))

    async def verify(self):
        return await self._run(verify_work.verify(self._source, None, as_json=True))

    async def validate(self):
        return await self._run(validate_work.validate(self._source, as_json=True))

    async def release(self, node):
        command = isolation_work.release_quarantine(self._source, node, yes=True, as_json=True)
        return await self._run(command)

    async def uninstall(self, **given):
        flags = dict.fromkeys(("disruption", "keep_base", "dry_run"), False) | given
        return await self._run(uninstall_work.uninstall(self._request, yes=True, **flags))

    async def uninstall_as_text(self, *, keep_base):
        request = replace(self._request, as_json=False)
        flags = {"disruption": False, "keep_base": keep_base, "dry_run": False}
        assert await uninstall_work.uninstall(request, yes=True, **flags)
        return self._capsys.readouterr().out


def quick_commands(control_plane, tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(closing, "POLL_SECONDS", 0.2)
    monkeypatch.setattr(
        applying, "TIMING", Timing(first_retry=0.01, attempts=3, programming=30, control_plane=0)
    )
    return Commands(control_plane.kubeconfig, tmp_path, capsys)


def problems(document):
    return [(problem["subject"], problem["reason"]) for problem in document["problems"]]


def everything_passing(site):
    return set().union(*(passing(twin, TOPOLOGY) for twin in site.twins.values()))


def watch_moves(site, kept):
    """Gives a list that gains, at each move of any twin, whichever of these pairs it cut."""
    cuts = []
    for twin in site.twins.values():
        twin.on_move = lambda _: cuts.append(kept - everything_passing(site))
    return cuts
