"""SSH for simulated switches: a shell, a few of SONiC's commands, and files in memory."""

from railwright.lab.twin.ssh.machine import Machine
from railwright.lab.twin.ssh.server import Login, SshServer

__all__ = ["Login", "Machine", "SshServer"]
