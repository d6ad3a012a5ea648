"""Kubelets change nothing on the machine, and leave nothing behind."""

import asyncio
import subprocess
import sys
from pathlib import Path

import pytest

from railwright.lab.cluster import ClusterError
from railwright.lab.kubelets import cgroups, inside
from tests.lab.kubelets.conftest import kernel_settings
from tests.lab.packets.test_command import descendants, is_running
from tests.operator.site import eventually

HOLDER = """
import sys
from pathlib import Path
from railwright.lab.cluster import ControlPlane
from railwright.lab.kubelets import Kubelets, images, private_network
from railwright.lab.scratch import scratch_folder
with (
    scratch_folder() as folder,
    private_network(),
    ControlPlane(folder, for_kubelets=True) as cluster,
    Kubelets(cluster, folder, {"n0": [Path(sys.argv[1])]}),
):
    cluster.kubectl("run", "left-behind", f"--image={images.BUSYBOX}")
    cluster.kubectl("wait", "pod/left-behind", "--for=condition=Ready", "--timeout=120s")
    print(folder, flush=True)
    sys.stdin.read()
"""


def cgroups_of(pid):
    """The folders of the node that the process is in."""
    name = Path(f"/proc/{pid}/cgroup").read_text().split(cgroups.PREFIX)[1].split()[0]
    name = cgroups.PREFIX + name.partition("/")[0]
    return [parent / name for parent in cgroups.parents().values()]


@pytest.mark.asyncio(loop_scope="session")
async def test_nothing_changes_and_nothing_outlives_a_killed_caller(site, kernel_settings_before):
    mounts = Path("/proc/self/mounts").read_text()
    command = [sys.executable, "-c", HOLDER, site.images.busybox]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        folder = Path((await asyncio.to_thread(holder.stdout.readline)).decode().strip())
        started = descendants(holder.pid)
        named = {Path(f"/proc/{pid}/comm").read_text().strip(): pid for pid in started}
        assert named.keys() >= {"kubelet", "containerd", "sleep"}
        places = [folder, *cgroups_of(named["sleep"])]
        assert all(place.exists() for place in places)

        assert kernel_settings() == kernel_settings_before
        assert Path("/proc/self/mounts").read_text() == mounts
        lines = Path(f"/proc/{named['kubelet']}/mounts").read_text().splitlines()
        modes = {place: options[:2] for _, place, _, options, *_ in map(str.split, lines)}
        assert [modes[place] for place in ("/", "/sys", "/proc/sys")] == ["ro"] * 3
        holder.kill()

    async def left():
        return [*filter(is_running, started), *filter(Path.exists, places)]

    await eventually(left, [])


def test_a_nodes_script_does_nothing_outside_its_namespaces(tmp_path):
    done = subprocess.run([sys.executable, inside.__file__], cwd=tmp_path, capture_output=True)
    assert (done.returncode, b"only in namespaces of its own" in done.stderr) == (1, True)


def test_on_cgroup_v2_a_node_goes_under_the_nearest_that_hands_controllers_down(
    tmp_path, monkeypatch
):
    monkeypatch.setattr(cgroups, "ROOT", tmp_path)
    monkeypatch.setattr(cgroups, "OWN", tmp_path / "own")
    (tmp_path / "own").write_text("0::/user.slice/session.scope\n")
    (tmp_path / "cgroup.controllers").touch()
    (tmp_path / "user.slice/session.scope").mkdir(parents=True)
    for path in ("", "user.slice", "user.slice/session.scope"):
        (tmp_path / path / "cgroup.subtree_control").write_text("memory pids\n")
    with pytest.raises(ClusterError, match=r"cgroup v2 .* cpu, memory and pids"):
        cgroups.parents()
    for path in ("", "user.slice"):
        (tmp_path / path / "cgroup.subtree_control").write_text("cpu io memory pids\n")
    assert cgroups.parents() == {"": tmp_path / "user.slice"}
