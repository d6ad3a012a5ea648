"""The uploaded scripts under a real shell and flock, and the GCU's real wording."""

import fcntl
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from railwright.configdb.patch import Op
from railwright.sonic import ssh_jobs
from railwright.sonic.ssh_jobs import ExitStatus, exit_status_of, load_job, patch_job
from railwright.sonic.ssh_reasons import gcu_reason
from tests.sonic.test_ssh import HOSTILE, MTU, TOKEN

RECORDER = f"""#!{sys.executable} -IS
import json, os, sys
with open(os.environ["CALLS"], "a") as calls:
    print(json.dumps([os.path.basename(sys.argv[0]), *sys.argv[1:]]), file=calls)
print(os.environ["ANSWER"])
sys.exit(2 if os.environ["FAILS"] in sys.argv else 0)
"""


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Runs a job, without sudo, with recorders in place of SONiC's commands."""
    if not (shutil.which("flock") and shutil.which("setsid")):
        pytest.skip("needs util-linux")
    for name in ("config", "sonic-cfggen", "sonic-db-cli"):
        (tmp_path / name).write_text(RECORDER)
        (tmp_path / name).chmod(0o700)
    monkeypatch.setattr(ssh_jobs, "LOCK", str(tmp_path / "lock"))

    def run(job, answer="1", fails="nothing"):
        folder, calls = Path(job.folder), tmp_path / "calls"
        folder.mkdir(0o700)
        for name, text in job.files(0.1).items():
            (folder / name).write_bytes(text.encode())
        calls.write_text("")
        variables = {"CALLS": str(calls), "ANSWER": answer, "FAILS": fails}
        output = subprocess.check_output(
            job.command[2:],
            env={"PATH": f"{tmp_path}:{os.environ['PATH']}", "LC_ALL": "C.UTF-8", **variables},
            cwd=tmp_path,
            text=True,
        )
        assert not folder.exists()
        return exit_status_of(output), [json.loads(line) for line in calls.read_text().splitlines()]

    return run


def test_a_patch_is_saved_only_if_it_applied(run):
    for fails, ending, steps in (
        ("nothing", ExitStatus.DONE, ["apply-patch", "save"]),
        ("apply-patch", ExitStatus.REFUSED, ["apply-patch"]),
        ("save", ExitStatus.UNSAVED, ["apply-patch", "save"]),
    ):
        ended, calls = run(patch_job([TOKEN, MTU]), fails=fails)
        assert (ended, [call[1] for call in calls]) == (ending, steps)


def test_nothing_runs_while_another_write_holds_the_lock(run, tmp_path):
    with (tmp_path / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        assert run(patch_job([TOKEN, MTU])) == (ExitStatus.BUSY, [])


@pytest.mark.parametrize("text", HOSTILE)
def test_a_name_reaches_the_command_as_one_argument(run, text):
    config = {"T": {text: {text: "1", "kept": "1"}}}
    ops = [Op("replace", ("T", text), {"kept": "1"})]
    exists = ["sonic-db-cli", "--", "CONFIG_DB", "EXISTS", f"T|{text}"]
    delete = ["sonic-db-cli", "--", "CONFIG_DB", "HDEL", f"T|{text}", text]
    assert run(load_job(config, ops)) == (
        ExitStatus.DONE,
        [exists, delete, ["config", "save", "-y"]],
    )
    assert run(load_job(config, ops), answer="0") == (ExitStatus.STALE, [exists])


PATCH = "[{'op': 'add', 'path': '/BGP_NEIGHBOR/a', 'value': {'auth_password': 'hunter2'}}]"
INAPPLICABLE = f"Validate json patch: {PATCH} failed due to: "


@pytest.mark.parametrize(
    ("report", "reason"),
    [
        (
            f"{INAPPLICABLE}can't replace a non-existent object 'RW_FENCE_1'",
            "can't replace a non-existent object 'RW_FENCE_1'",
        ),
        (
            f"{INAPPLICABLE}member 'b' not found in {{'a': {{'passkey': 'theirs'}}}}",
            "member 'b' not found",
        ),
        (
            f'{INAPPLICABLE}Data Loading Failed\nValue "theirs" does not satisfy the constraint',
            "Data Loading Failed Value (hidden) does not satisfy the constraint",
        ),
        (
            f'{INAPPLICABLE}Data Loading Failed\nInvalid value "9100" in "mtu" element.',
            'Data Loading Failed Invalid value "9100" in "mtu" element.',
        ),
        (f"{INAPPLICABLE}hunter2 is too long", "(hidden) is too long"),
        (f"{INAPPLICABLE}passkey: 'theirs' is not allowed", "passkey: (hidden) is not allowed"),
        (
            f"Failed validating patch: {PATCH}",
            "the result would not be valid by its YANG models; run `railwright doctor`",
        ),
        (
            "Failed to apply patch on the following scopes:\n- localhost: There is no possible sorting",
            "There is no possible sorting",
        ),
    ],
)
def test_the_reason_is_kept_and_what_it_quotes_is_not(report, reason):
    output = (
        f"Patch Applier: localhost: Patch: {PATCH}\nFailed to apply patch due to: {report}\n"
        f"Usage: config apply-patch [OPTIONS] PATCH_FILE_PATH\n\nError: {report}"
    )
    ops = [MTU, Op("add", ("BGP_NEIGHBOR", "a"), {"auth_password": "hunter2"})]
    assert gcu_reason(output, ops) == reason
