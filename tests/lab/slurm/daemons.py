"""Debian's Slurm, with munge and accounting, in a folder of its own.

Call it in a private network. Each daemon has a PID namespace, so that nothing outlives it.
"""

import asyncio
import os
import shutil
import subprocess
import time
from contextlib import suppress
from pathlib import Path

from railwright.lab.cluster.control_plane import free_port
from railwright.lab.cluster.processes import ProcessGroup
from railwright.lab.debian import PATH

PROGRAMS = ("munged", "mariadbd", "slurmdbd", "slurmctld", "slurmd", "sbatch", "nft", "unshare")
USER, NODES = "nobody", "n[0-5],cpu0,stray0"
ACCOUNTS = ("vision", "speech", "robots", "physics")


def missing():
    return [program for program in PROGRAMS if not shutil.which(program, path=PATH)]


class Slurm:
    def __init__(self, folder):
        self.folder, self.work = folder, folder / "work"
        self.env = {"PATH": PATH, "SLURM_CONF": str(folder / "slurm.conf")}
        self.processes = ProcessGroup(Path("/usr/bin"), folder)

    def start(self):
        self._write_files()
        self._start("munged", "munged", "--foreground", "--force", *self._munge_files())
        database = ["--no-defaults", "--user=root", f"--datadir={self.folder / 'database'}"]
        database += ["--innodb-flush-method=nosync", "--innodb-log-file-size=8M"]
        self._call("mariadb-install-db", *database, "--skip-test-db", "--force")
        database += ["--skip-grant-tables", "--bind-address=127.0.0.1", f"--port={self._sql_port}"]
        database += [f"--socket={self.folder / 'sql'}"]
        self._start("mariadbd", "mariadbd", *database)
        self._wait(lambda: (self.folder / "sql").exists() and (self.folder / "munge").exists())
        self._start("slurmdbd", "slurmdbd", "-D")
        self._wait(lambda: self._succeeds("sacctmgr", "-i", "add", "cluster", "hpc"))
        for account in ACCOUNTS:
            self._call("sacctmgr", "-i", "add", "account", account)
            self._call("sacctmgr", "-i", "add", "user", USER, f"account={account}")
        self.start_controller()
        for node in self.nodes:
            self.start_node(node)
        self.wait_until_idle()

    def wait_until_idle(self):
        self._wait(lambda: self._call("sinfo", "-ho", "%T").split() == ["idle"])

    def start_controller(self):
        self._start("slurmctld", "slurmctld", "-D")
        self._wait(lambda: self._succeeds("scontrol", "ping"))

    def start_node(self, node):
        self._start(node, "slurmd", "-D", "-N", node)

    def descendants(self, name, containing):
        """The IDs of the processes below one of our daemons whose command line has this text."""
        found, unseen = [], [self.processes.pids[name]]
        while unseen:
            process = Path(f"/proc/{unseen.pop()}")
            with suppress(OSError):
                if containing in (process / "cmdline").read_text().replace("\0", " "):
                    found.append(int(process.name))
                for task in (process / "task").iterdir():
                    unseen += (task / "children").read_text().split()
        return found

    async def run(self, *command, user=None):
        return await asyncio.to_thread(self._call, *command, user=user)

    def _call(self, *command, user=None):
        # Not subprocess's own `user`, which forks. That crashes while gRPC is serving.
        switch = ["setpriv", f"--reuid={user}", "--regid=nogroup", "--clear-groups"] * bool(user)
        done = subprocess.run(
            [*switch, *command], env=self.env, cwd=self.work, capture_output=True, text=True
        )
        if done.returncode:
            raise RuntimeError(
                f"{command[0]} exited with {done.returncode}: {done.stdout}{done.stderr}"
            )
        return done.stdout.strip()

    def _succeeds(self, *command):
        with suppress(RuntimeError):
            self._call(*command)
            return True
        return False

    def _start(self, name, *command):
        # The shell is there to reap orphans.
        init = ["unshare", "--pid", "--mount-proc", "--kill-child", "sh", "-c", '"$@" & wait $!', "-"]  # fmt: skip
        settings = (f"{key}={value}" for key, value in self.env.items())
        self.processes.start(name, {}, ["env", *settings, *init, *command])

    def _wait(self, is_ready):
        deadline = time.monotonic() + 90
        while not is_ready():
            self.processes.check()
            assert time.monotonic() < deadline, self.logs()
            time.sleep(0.2)

    def logs(self):
        names = ("slurmdbd.log", "slurmctld.log", "hooks/jobs/hooks.log")
        paths = (path for name in names if (path := self.folder / name).exists())
        return "\n".join(f"== {path.name}\n{path.read_text()[-3000:]}" for path in paths)

    def _munge_files(self):
        names = {"socket": "munge", "key-file": "key", "pid-file": "munge.pid", "seed-file": "seed"}
        return (f"--{flag}={self.folder / name}" for flag, name in names.items())

    def _write_files(self):
        folder, self._sql_port, accounting_port = self.folder, free_port(), free_port()
        for name in ("database", "state", "work"):
            (folder / name).mkdir()
        folder.chmod(0o755)
        self.work.chmod(0o777)
        self.nodes = [*(f"n{n}" for n in range(6)), "cpu0", "stray0"]
        nodes = (f"NodeName={n} NodeHostname=localhost Port={17000 + i}" for i, n in enumerate(self.nodes))  # fmt: skip
        files = {
            "key": os.urandom(32).hex(),
            "hooks.conf": "# None yet.\n",
            "topology.conf": f"SwitchName=all Nodes={NODES}\n",
            "slurmdbd.conf": _ACCOUNTING.format(
                folder=folder, port=accounting_port, sql_port=self._sql_port
            ),
            "slurm.conf": _SLURM.format(
                folder=folder,
                port=free_port(),
                accounting_port=accounting_port,
                nodes="\n".join(nodes),
            ),
        }
        for name, text in files.items():
            (folder / name).write_text(text)
            (folder / name).chmod(0o600 if name in ("key", "slurmdbd.conf") else 0o644)


_ACCOUNTING = """
AuthType=auth/munge
AuthInfo=socket={folder}/munge
DbdHost=localhost
DbdPort={port}
SlurmUser=root
PidFile={folder}/slurmdbd.pid
StorageType=accounting_storage/mysql
StorageHost=127.0.0.1
StoragePort={sql_port}
StorageUser=root
"""
# A requeued job waits for its credential to expire.
_SLURM = """
ClusterName=hpc
SlurmctldHost=localhost
SlurmctldPort={port}
SlurmUser=root
AuthInfo=socket={folder}/munge,cred_expire=5
StateSaveLocation={folder}/state
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/%n.pid
SlurmdSpoolDir={folder}/spool-%n
MailProg=/bin/true
MpiDefault=none
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
TopologyPlugin=topology/tree
SchedulerType=sched/backfill
SchedulerParameters=bf_interval=1,sched_interval=1,batch_sched_delay=0,sched_min_interval=0
KillWait=60
AccountingStorageType=accounting_storage/slurmdbd
AccountingStorageHost=localhost
AccountingStoragePort={accounting_port}
AccountingStoragePass={folder}/munge
AccountingStorageEnforce=associations
Include {folder}/hooks.conf
{nodes}
PartitionName=all Nodes=ALL Default=YES OverSubscribe=EXCLUSIVE
"""
