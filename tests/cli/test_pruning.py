"""Without --prune, `apply` revokes nothing that the files merely omit."""

import copy
import json
from contextlib import asynccontextmanager

import pytest

from railwright.cli.apply import ApplyCommand
from railwright.cli.plan import PlanCommand
from railwright.cli.shared import plans
from railwright.cli.shared.options import Format
from railwright.common.errors import UserError
from railwright.lab.twin_fabric.boot import running_twins
from railwright.planner.render import render
from tests import released
from tests.fabrics import clos, host_rules, intent, load, spec_of, write

PREFIX = {"name": "f", "prefixes": ["10.200.0.0/16"]}
STORAGE = {"name": "storage", "prefixes": ["192.0.2.0/24"]}


def fabric(*jobs, red=None, **options):
    documents = [*clos(rails=1, **options), *jobs]
    spec_of(documents, "red")["fabrics"] = [red] if red else []
    return documents


def without(name):
    def edit(documents):
        documents[:] = [d for d in documents if d["metadata"]["name"] != name]

    return edit


def setting(name, **fields):
    return lambda documents: spec_of(documents, name).update(fields)


class Lab:
    def __init__(self, twins, documents, folder):
        self.switches, self._folder = twins.server.switches, folder
        jobs = [d for d in documents if d["kind"] == "FabricIntent"]
        others = [d for d in twins.manifests if d["kind"] != "FabricIntent"]
        self.documents = copy.deepcopy([*others, *jobs])

    @property
    def options(self):
        files = [write(self._folder / "all.yaml", self.documents)]
        return {"files": files, "state": self._folder / "state", "output": Format.json}

    async def apply(self, **flags):
        assert await ApplyCommand(**self.options, **flags).run()

    def sets(self):
        return sum(twin.sets for twin in self.switches.values())

    def rules(self):
        return {name: host_rules(twin.config) for name, twin in self.switches.items()}


@asynccontextmanager
async def applied(documents, folder):
    async with running_twins(load(documents)) as twins:
        lab = Lab(twins, documents, folder)
        await lab.apply()
        yield lab


def leave_out_a_leaf(documents):
    for name in ("leaf-1-0", "b"):
        without(name)(documents)
    spec_of(documents, "spine-0")["ports"].pop()


def hand_over(documents):
    without("b")(documents)
    documents.append(intent("blue/c", [3, 4]))


A, B = intent("red/a", [0, 1]), intent("red/b", [3, 4])
N2, N3 = "leaf-0-0 Ethernet8 (n2 nic0)", "leaf-1-0 Ethernet0 (n3 nic0)"
OMISSIONS = {
    "same leaf": (fabric(A, intent("red/b", [2])), without("b"), N2),
    "other leaf": (fabric(A, B), without("b"), N3),
    "dual stack": (fabric(A, B, ipv6=True), without("b"), N3),
    "under a prefix": (fabric(A, B, red=PREFIX), without("b"), N3),
    "a member": (fabric(intent("red/a", [0, 3])), setting("a", members=[{"node": "n0"}]), N3),
    "handed over": (fabric(A, B), hand_over, N3),
    "dedicated": (fabric(A, red={"name": "f", "nodes": ["n3"]}), setting("red", fabrics=[]), N3),
    "a leaf": (fabric(A, B), leave_out_a_leaf, "10.128.0.6/31"),
    "a service": (
        fabric(A, isolation={"services": [STORAGE]}),
        lambda documents: spec_of(documents, "f")["isolation"].pop("services"),
        "192.0.2.0/24",
    ),
}


@pytest.mark.parametrize(("documents", "omit", "lost"), OMISSIONS.values(), ids=OMISSIONS)
async def test_an_omission_is_shown_and_refused_until_it_is_pruned(
    tmp_path, capsys, documents, omit, lost
):
    async with applied(documents, tmp_path) as lab:
        sets, rules = lab.sets(), lab.rules()
        omit(lab.documents)
        capsys.readouterr()
        await PlanCommand(**lab.options).run()
        shown = capsys.readouterr()
        (loss,) = json.loads(shown.out)["needsPrune"]
        assert loss["owner"] == "red"
        assert lost in str(loss)
        assert "needs --prune" in shown.err
        with pytest.raises(UserError, match="give --prune") as refusal:
            await lab.apply(allow_disruption=True)
        assert lost in str(refusal.value)
        assert lab.sets() == sets

        await ApplyCommand(**lab.options, prune=True, allow_disruption=True).run()
        assert lab.rules() != rules


async def test_a_prefix_that_is_left_out_stays_with_its_ports(tmp_path):
    async with applied(fabric(A, B, red=PREFIX), tmp_path) as lab:
        spec_of(lab.documents, "red")["fabrics"] = []
        await lab.apply()
        for leaf in ("leaf-0-0", "leaf-1-0"):
            assert "10.200.0.0/16" in {rule["DST_IP"] for rule in lab.rules()[leaf].values()}
            assert sum("|10.200." in key for key in lab.switches[leaf].config["INTERFACE"]) == 2


DEDICATED = fabric(A, red={"name": "f", "nodes": ["n3"]})
IDLE = fabric(A, isolation={"idleOwner": "blue"})
STATED = {
    "growth": (fabric(A), lambda documents: documents.append(B)),
    "idle nodes": (IDLE, lambda documents: documents.append(B)),
    "dedicating idle nodes": (IDLE, setting("red", fabrics=[{"name": "f", "nodes": ["n3"]}])),
    "maintenance": (DEDICATED, setting("leaf-1-0", state="Maintenance")),
    "fencing": (fabric(intent("red/a", [0, 3])), setting("leaf-1-0", state="Fenced")),
}


@pytest.mark.parametrize(("documents", "edit"), STATED.values(), ids=STATED)
async def test_what_the_files_say_needs_no_prune(tmp_path, documents, edit):
    async with applied(documents, tmp_path) as lab:
        rules = lab.rules()
        edit(lab.documents)
        await lab.apply(allow_disruption=True)
        assert lab.rules() != rules


async def test_a_rule_that_was_widened_by_hand_is_repaired_without_it(tmp_path):
    async with applied(fabric(A), tmp_path) as lab:
        twin = lab.switches["leaf-0-0"]
        name, rule = next(item for item in host_rules(twin.config).items() if "_red_" in item[0])
        twin.load("ACL_RULE", name, rule | {"IN_PORTS": "Ethernet0,Ethernet4,Ethernet8"})
        await lab.apply()
        assert "Ethernet8" not in str(lab.rules())


async def test_ports_that_a_tenant_gains_after_the_plan_are_not_taken(tmp_path, monkeypatch):
    async with applied(fabric(A), tmp_path) as lab:
        inputs, write_plans = load(fabric(A, B)), plans.apply_plans
        grown = dict(render(inputs.topologies["f"], inputs.claims["f"], None))

        async def after_another_writer(*args):
            for name, rule in host_rules(grown["leaf-1-0"]).items():
                lab.switches["leaf-1-0"].load("ACL_RULE", name, rule)
            await write_plans(*args)

        monkeypatch.setattr(plans, "apply_plans", after_another_writer)
        sets = lab.sets()
        with pytest.raises(UserError, match="plan again"):
            await lab.apply()
        assert lab.sets() == sets


@pytest.mark.parametrize("case", released.CASES)
async def test_an_upgrade_needs_it_only_for_what_is_left_out(tmp_path, capsys, case):
    (current := tmp_path / "now").mkdir()
    for name, config in released.configs(case).items():
        (current / f"{name}.json").write_text(json.dumps(config))
    documents, state = released.documents(case), released.state(case, tmp_path / "state")

    async def losers():
        files = [write(tmp_path / "all.yaml", documents)]
        await PlanCommand(files=files, state=state, current=current, output=Format.json).run()
        return [loss["owner"] for loss in json.loads(capsys.readouterr().out)["needsPrune"]]

    assert await losers() == []
    job = next(d for d in documents if d["metadata"].get("namespace") == "red")
    job["spec"]["members"].pop()
    assert await losers() == ["red"]
