"""`lab packets`, and what it leaves behind."""

import os
import re
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest
from typer.testing import CliRunner

from railwright.cli.main import app
from railwright.lab.demos import packets
from railwright.lab.demos.packet_jobs import place_jobs
from railwright.lab.packets import programs
from railwright.lab.packets.errors import LabError
from railwright.lab.packets.kernel import namespaces, wait_until
from railwright.lab.packets.trials import Member, Trial, trials
from tests.cli.conftest import RAILWRIGHT
from tests.fabrics import clos, host_vlans, load, spec_of, write
from tests.lab.packets import tenants
from tests.lab.packets.conftest import skip_without
from tests.lab.packets.fabrics import FAR_LEAF, LEAF, dual_stack, released_dual_stack, twins_of


def small(**options):
    return clos(**{"nodes": 4, "rails": 1, "per_leaf": 2} | options)


def run(tmp_path, documents):
    path = write(tmp_path / "fabric.yaml", documents)
    return CliRunner().invoke(app, ["lab", "packets", "-f", str(path)], catch_exceptions=False)


def test_jobs_write_within_their_tenant_and_never_across_before_and_after_a_handover(tmp_path):
    skip_without(programs.GUEST)
    scratch = tmp_path / "tmp"
    scratch.mkdir()
    documents = small(isolation={"idleOwner": "red"})
    command = [RAILWRIGHT, "lab", "packets", "-f", write(tmp_path / "fabric.yaml", documents)]
    environment = os.environ | {"TMPDIR": str(scratch)}
    done = subprocess.run(command, capture_output=True, text=True, env=environment)
    assert done.returncode == 0, done.stdout + done.stderr
    before, after = done.stdout.split("blue takes over n0")
    assert "n0 (red) to n2 (red): completed" in before
    assert "n1 (blue) to n3 (blue): completed" in before
    assert "n0 (red) to n3 (blue): never arrived" in before
    assert "n1 (blue) to n2 (red): never arrived" in before
    assert re.search(r"n1 \(blue\) to n3 \(blue\): 0 of [\d,]+ lost", after)
    assert "n0 (blue) to n3 (blue): completed" in after
    assert "n2 (red) to n0 (blue): never arrived" in after
    assert list(scratch.iterdir()) == []


def test_the_trials_find_what_the_release_let_through(lab_for):
    twins = twins_of(released_dual_stack())
    lab = lab_for(dual_stack(), twins, in_guest=True)
    hole = {"PRIORITY": "1000", "PACKET_ACTION": "FORWARD", "DST_IP": lab.address("n3") + "/32"}
    twins[LEAF].load("ACL_RULE", "RW_ISOLATE|HOLE", hole)
    cut = {"PRIORITY": "1001", "PACKET_ACTION": "DROP", "DST_IP": lab.address("n0") + "/32"}
    twins[FAR_LEAF].load("ACL_RULE", "RW_ISOLATE|CUT", cut)
    members = [Member("n0", "red", "a"), Member("n3", "red", "a"), Member("n1", "blue", "b")]
    faults = {fault for trial in trials(lab, members, 4) for fault in trial.failures}
    assert faults >= {
        "RDMA write over IPv4, n0 (red) to n3 (red): arrived unanswered",
        "RDMA write over IPv4, n1 (blue) to n3 (red): arrived unanswered",
        "n3 (red) does not reach n0 (red)",
        "n1 (blue) reaches n3 (red)",
        "n3 (red) reaches n1 (blue) through 10.0.0.3 of spine-0",
        "n1 (blue) connects to port 8080 at 10.64.0.1 of spine-0",
    }


def test_a_breach_is_shown_and_fails_the_command(tmp_path, monkeypatch):
    """The script is cut down to the breach, since the previous test covers finding one."""
    skip_without(programs.NETWORKING, root=True)

    async def run_script(script):
        script._report(Trial("UDP: 7 of 9 arrived", [f"n{n} reaches n9" for n in range(7)]))

    monkeypatch.setattr(packets, "guest", lambda _: namespaces())
    monkeypatch.setattr(packets._Script, "run", run_script)
    result = run(tmp_path, small())
    assert result.exit_code == 1
    for text in ("FAILED  UDP: 7 of 9", "n4 reaches n9", "and 2 more", "1 of 1 trial failed"):
        assert text in result.output


def without_blue():
    return [d for d in small() if d["metadata"]["name"] not in ("blue", "green")]


def with_a_dedicated_node():
    documents = small()
    spec_of(documents, "red")["fabrics"] = [{"name": "f", "nodes": ["n0"]}]
    return documents


@pytest.mark.parametrize(
    ("documents", "told"),
    [
        (small(mode="Audit"), "a copy with `mode: Enforce`"),
        (small(underlay="External"), "Fabric f: spec.underlay is External"),
        (small(nodes=32, per_leaf=1), "has 33 switches, and the packet lab runs 32"),
        (small(isolation={"backend": "Vrf"}), "Tenant red has no VRF on Fabric f"),
        (tenants.documents_of("Managed", {}), "gives no 4 of them distinct addresses"),
        (host_vlans(small()), "n0 and n1 share Vlan10"),
        (without_blue(), "has 1 Tenant with a namespace"),
        (with_a_dedicated_node(), "has 3 nodes that no Tenant has to itself"),
    ],
)
def test_a_fabric_that_cannot_run_the_script_is_refused_at_once(tmp_path, documents, told):
    result = run(tmp_path, documents)
    assert (result.exit_code, told in result.output) == (1, True), result.output


def with_one_small_prefix():
    """n0 and n4 have the same address in it, as do n1 and n5, and so on."""
    documents = small(nodes=8, per_leaf=4, isolation={"backend": "Vrf"})
    for tenant, vlan in (("red", 101), ("blue", 102)):
        own = {"vrf": f"Vrf{vlan}", "vlan": vlan, "prefixes": ["10.200.0.0/29"]}
        spec_of(documents, tenant)["fabrics"] = [{"name": "f", **own}]
    return documents


def test_no_tenant_is_given_two_nodes_with_the_same_address():
    layout = place_jobs(load(with_one_small_prefix()))
    for jobs in ([layout.ending, *layout.staying], [layout.successor, *layout.staying]):
        held = [(job.tenant.name, int(node[1:]) % 4) for job in jobs for node in job.nodes]
        assert len({*held}) == len(held) == 6
        assert all({int(node[1:]) // 4 for node in job.nodes} == {0, 1} for job in jobs)


def test_missing_programs_are_named_with_their_packages(tmp_path, monkeypatch):
    find = programs.find
    monkeypatch.setattr(programs, "find", lambda p: None if p == "ib_write_bw" else find(p))
    result = run(tmp_path, small())
    assert result.exit_code == 1
    assert re.search(
        r"needs .*ib_write_bw.*make packet-tools.*\n.*install .*perftest", result.output
    )


def test_namespaces_say_that_they_need_root(monkeypatch):
    skip_without(programs.NETWORKING)
    monkeypatch.setattr(os, "geteuid", lambda: 1000)
    with pytest.raises(LabError, match="need root; use sudo, or the guest"), namespaces():
        pass


HOLDER = """
import sys
from railwright.lab import scratch
from railwright.lab.packets.guest import guest
from railwright.lab.packets.kernel import namespaces
from railwright.lab.packets.router import Router
start = {"guest": guest, "namespaces": namespaces}[sys.argv[1]]
with start() as kernel, scratch.scratch_folder() as folder:
    kernel.ip("", ["netns add left-behind"])
    Router(kernel, "left-behind").routes()
    print(folder, flush=True)
    sys.stdin.read()
"""


def descendants(pid):
    lists = Path(f"/proc/{pid}/task").glob("*/children")
    children = [int(child) for listing in lists for child in listing.read_text().split()]
    return [found for child in children for found in (child, *descendants(child))]


def is_running(pid):
    with suppress(OSError):
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    return False


@pytest.mark.parametrize(
    ("kernel", "program", "ending"),
    [
        ("namespaces", "zebra", signal.SIGINT),
        ("namespaces", "zebra", signal.SIGKILL),
        ("guest", "qemu-system-x86", signal.SIGKILL),
    ],
)
def test_nothing_is_left_behind(kernel, program, ending):
    is_guest = kernel == "guest"
    skip_without(programs.GUEST if is_guest else programs.NETWORKING, root=not is_guest)
    command = [sys.executable, "-c", HOLDER, kernel]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        folder = Path(holder.stdout.readline().decode().strip())
        started = descendants(holder.pid)
        assert program in [Path(f"/proc/{pid}/comm").read_text().strip() for pid in started]
        holder.send_signal(ending)
        holder.wait()
    wait_until(lambda: not any(map(is_running, started)), "its processes end")
    places = (folder, Path("/run/netns/left-behind"), Path("/run/frr/left-behind"))
    assert [place for place in places if place.exists()] == []
