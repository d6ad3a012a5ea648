"""The commands for those who run the operator, in this process so that the twins can answer."""

import json

from railwright.app import applying, closing
from railwright.app.applying import Consent
from railwright.cli import emergencies, status, uninstall
from railwright.cli.changes import Request
from railwright.cli.running import Source
from railwright.rollout.writer import Timing
from tests.fabrics import clos, topology_of
from tests.witness import passing

TOPOLOGY = topology_of(clos(rails=1))


class Commands:
    """Each gives its JSON document."""

    def __init__(self, kubeconfig, state, capsys):
        self._source, self._capsys = Source([], kubeconfig), capsys
        self._request = Request(self._source, state, as_json=True)

    async def _run(self, command):
        succeeded = await command
        document = json.loads(self._capsys.readouterr().out)
        assert document["ok"] == succeeded
        return document

    async def open(self):
        return await self._run(emergencies.open_isolation(self._request, "f", yes=True))

    async def close(self, seconds=45):
        return await self._run(emergencies.close_isolation(self._request, "f", Consent(), seconds))

    async def status(self):
        return (await self._run(status.status(self._source, "f", as_json=True)))["fabrics"][0]

    async def release(self, node):
        command = emergencies.release_quarantine(self._source, node, yes=True, as_json=True)
        return await self._run(command)

    async def uninstall(self, **given):
        flags = dict.fromkeys(("disruption", "keep_base", "dry_run"), False) | given
        return await self._run(uninstall.uninstall(self._request, yes=True, **flags))


def quick_commands(control_plane, tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(closing, "POLL_SECONDS", 0.2)
    monkeypatch.setattr(applying, "TIMING", Timing(first_retry=0.01, attempts=3, programming=30))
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
