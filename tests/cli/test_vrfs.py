"""The VRF back end from the command line, over gNMI."""

from contextlib import asynccontextmanager
from dataclasses import replace

import pytest

from railwright.cli.unmanage import UnmanageCommand
from railwright.common.errors import UserError
from railwright.executor import applying
from railwright.lab.twin_fabric.boot import running_twins
from tests.cli.test_pruning import Lab, without
from tests.fabrics import intent, load, spec_of
from tests.planner.samples import RED
from tests.planner.simulation import interfaces
from tests.planner.vrfs.site import A, external, site_configs


@pytest.fixture(autouse=True)
def no_wait_for_caclmgrd(monkeypatch):
    monkeypatch.setattr(applying, "TIMING", replace(applying.TIMING, control_plane=0))


@asynccontextmanager
async def adopted(backend, folder):
    documents = external(backend, prefixes={"red": RED})
    async with running_twins(load(documents), site_configs()) as twins:
        lab = Lab(twins, documents, folder)
        await lab.apply(allow_disruption=True)
        lab.documents.append(intent("red/job", [0, 3]))
        await lab.apply()
        yield lab


def vrf_of_first_port(lab):
    return interfaces(lab.switches[A]).vrfs["Ethernet0"]


async def test_a_job_that_the_files_omit_keeps_its_vrf_until_it_is_pruned(tmp_path):
    async with adopted("Vrf", tmp_path) as lab:
        without("job")(lab.documents)
        with pytest.raises(UserError, match=r"from red leaf-0-0 Ethernet0.*--prune"):
            await lab.apply()
        assert vrf_of_first_port(lab) == "VrfRed"
        await lab.apply(prune=True)
        assert vrf_of_first_port(lab) == ""


@pytest.mark.parametrize(("old", "new", "vrf"), [("Acl", "Vrf", "VrfRed"), ("Vrf", "Acl", "")])
async def test_changing_the_back_end_under_a_job_needs_consent(tmp_path, old, new, vrf):
    async with adopted(old, tmp_path) as lab:
        spec_of(lab.documents, "f")["isolation"]["backend"] = new
        sets = lab.sets()
        with pytest.raises(UserError, match=r"interrupt leaf-0-0 Ethernet0.*under red/job"):
            await lab.apply()
        assert lab.sets() == sets
        await lab.apply(allow_disruption=True)
        assert vrf_of_first_port(lab) == vrf
        sets = lab.sets()
        await lab.apply()
        assert lab.sets() == sets


async def test_unmanage_needs_consent_and_leaves_the_switches_as_they_were(tmp_path):
    async with adopted("Vrf", tmp_path) as lab:
        with pytest.raises(UserError, match="interrupt leaf-0-0 Ethernet0"):
            await UnmanageCommand(**lab.options, every=True).run()
        assert await UnmanageCommand(**lab.options, every=True, allow_disruption=True).run()
        assert {name: twin.config for name, twin in lab.switches.items()} == site_configs()
        assert vrf_of_first_port(lab) == ""
