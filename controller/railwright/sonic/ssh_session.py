"""One logged-in shell on a switch, through netmiko. Run all methods but `close` in its `thread`."""

import logging
import re
import secrets
import shlex
import socket
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from io import BytesIO
from typing import Any

import paramiko
from netmiko.exceptions import NetmikoAuthenticationException, NetmikoBaseException
from netmiko.linux import LinuxSSH

from railwright.api.switch import Management
from railwright.sonic.credentials import ENVIRONMENT, Credentials
from railwright.sonic.programs import Output
from railwright.sonic.ssh_keys import host_keys, host_name, how_to_trust, login_key
from railwright.sonic.switch import SwitchError

FAILURES = (OSError, EOFError, paramiko.SSHException, paramiko.SFTPError, NetmikoBaseException)
"""The exceptions that mean a broken connection."""

_HOST_KEY_ALGORITHMS = {
    "ssh-ed25519": ["ssh-ed25519"],
    "ssh-rsa": ["rsa-sha2-512", "rsa-sha2-256"],
    **{name: [name] for name in (f"ecdsa-sha2-nistp{bits}" for bits in (256, 384, 521))},
}
_IDLE_WAKE_SECONDS = 10.0
_ESCAPES = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]|\r")

# paramiko logs a traceback for each failure that it also raises, which is explained elsewhere.
_LOG = logging.getLogger("paramiko.railwright")
_LOG.addFilter(lambda record: record.levelno < logging.ERROR)


class _KnownHostKeys(paramiko.MissingHostKeyPolicy):
    """Checks the host key. paramiko is given no known keys, so it calls this before every login."""

    def __init__(self, management: Management, keys: set[bytes]) -> None:
        self._management, self._keys = management, keys

    def missing_host_key(self, client: Any, hostname: str, key: paramiko.PKey) -> None:
        if key.asbytes() not in self._keys:
            raise SwitchError(
                f"{hostname} presented the host key {key.fingerprint}, which is not the one in "
                f"known_hosts; if the switch was replaced, {how_to_trust(self._management)}"
            )


class _Terminal(LinuxSSH):
    def _get_ssh_client_instance(self) -> paramiko.SSHClient:
        client = super()._get_ssh_client_instance()
        client.set_log_channel(_LOG.name)
        return client

    def read_channel(self) -> str:
        """Raises on a closed connection, which netmiko would poll until its own timeout."""
        if isinstance(self.remote_conn, paramiko.Channel) and self.remote_conn.closed:
            raise EOFError
        return super().read_channel()

    def cleanup(self, command: str = "exit") -> None:
        """Sends no `exit`, since a command may still be running."""


class Session:
    def __init__(self, management: Management, credentials: Credentials) -> None:
        # Its own thread, so that slow patches cannot use up a pool that other switches need.
        self.thread = ThreadPoolExecutor(1, f"ssh {host_name(management)}")
        self._management, self._credentials = management, credentials
        self._socket: socket.socket | None = None
        self._terminal: _Terminal | None = None
        self._sftp: paramiko.SFTPClient | None = None
        self._closed = False

    @property
    def is_open(self) -> bool:
        channel = self._terminal and self._terminal.remote_conn
        return isinstance(channel, paramiko.Channel) and not (channel.closed or self._closed)

    def open(self, seconds: float) -> None:
        management, login = self._management, self._credentials
        where = host_name(management)
        keys = host_keys(management, login)
        if not keys and host_keys(management, login, with_revoked=True):
            hint = f"give the switch a new one, then {how_to_trust(management)}"
            raise SwitchError(f"the SSH host key of {where} is revoked in known_hosts; {hint}")
        if not keys:
            raise SwitchError(f"no SSH host key is known for {where}; {how_to_trust(management)}")
        if not (login.username and (login.password or login.ssh_key)):
            needed = ("username", "password", "ssh-privatekey")
            variables = ", ".join(ENVIRONMENT[key] for key in needed)
            hint = f"give the Secret a username, and a password or ssh-privatekey ({variables})"
            raise SwitchError(f"there is no SSH login for {where}; {hint}")
        try:
            address = (management.address, management.ssh_port)
            self._socket = socket.create_connection(address, seconds)
        except (OSError, UnicodeError) as error:
            cause = getattr(error, "strerror", None) or error
            hint = "check spec.management's address and sshPort"
            raise SwitchError(f"cannot reach {where} over SSH ({cause}); {hint}") from error
        if self._closed:
            return
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        # A switch has a key of each type, and must be asked for one that is known.
        unknown = _HOST_KEY_ALGORITHMS.keys() - {key.get_algorithm() for key in keys}
        self._terminal = _Terminal(
            device_type="linux",
            host=management.address,
            port=management.ssh_port,
            sock=self._socket,
            username=login.username,
            # If there is a key, the password is only for gNMI.
            password=None if login.ssh_key else login.password,
            pkey=login_key(login.ssh_key) if login.ssh_key else None,
            disabled_algorithms={"keys": [a for k in unknown for a in _HOST_KEY_ALGORITHMS[k]]},
            conn_timeout=seconds,
            banner_timeout=seconds,
            auth_timeout=seconds,
            keepalive=30,
            auto_connect=False,
        )
        self._terminal.key_policy = _KnownHostKeys(management, {key.public_data for key in keys})
        try:
            self._terminal._open()
        except NetmikoAuthenticationException:
            hint = "check the username, and the password or ssh-privatekey"
            raise SwitchError(f"{where} refused the SSH login; {hint}") from None
        except (*FAILURES, ValueError) as error:
            if "no acceptable host key" in str(error):
                problem = f"{where} has no host key of a type that known_hosts lists for it"
                raise SwitchError(f"{problem}; {how_to_trust(management)}") from None
            cause = str(error).strip().rpartition("\n")[2][:200] or "it hung up"
            hint = "check sshPort, and that the account's shell is bash"
            raise SwitchError(f"{where} gave no shell over SSH ({cause}); {hint}") from None
        # Otherwise paramiko's thread wakes ten times a second to check for a close.
        with suppress(OSError):
            self._socket.settimeout(_IDLE_WAKE_SECONDS)

    def run(self, *arguments: str) -> Output:
        """Runs a command. Rejects control characters, which a terminal acts on even in quotes."""
        line, mark = shlex.join(arguments), secrets.token_hex(8)
        if not (line.isascii() and line.isprintable()):
            raise SwitchError(f"{arguments[0]} was given a name that is not printable ASCII")
        terminal = self._terminal
        if not terminal or not isinstance(channel := terminal.remote_conn, paramiko.Channel):
            raise EOFError
        # The quotes keep the echo from matching, and the space keeps it out of bash's history.
        terminal.write_channel(f" echo {mark}''-begin; {line}; echo {mark}''-end $?\n")
        # Not `send_command`, which logs all that it reads and does not notice a hang-up.
        end, received, searched = re.compile(rf"{mark}-end (\d+)\s".encode()), bytearray(), 0
        while not (ended := end.search(received, max(searched - 64, 0))):
            searched = len(received)
            with suppress(TimeoutError):  # The caller enforces the deadline by closing.
                if not (chunk := channel.recv(1 << 20)):
                    raise EOFError
                received += chunk
        body = received[: ended.start()].partition(f"{mark}-begin".encode())[2]
        return Output(int(ended[1]), _ESCAPES.sub("", body.decode(errors="replace")).strip())

    def upload(self, folder: str, files: Mapping[str, str]) -> None:
        """Uploads the files into a new folder that only the account can enter."""
        sftp = self._files()
        sftp.mkdir(folder, 0o700)
        for name, text in files.items():
            sftp.putfo(BytesIO(text.encode()), f"{folder}/{name}")

    def download(self, folder: str, names: re.Pattern[str]) -> dict[str, bytes]:
        sftp, files = self._files(), {}
        for name in sorted(filter(names.fullmatch, sftp.listdir(folder))):
            with sftp.open(f"{folder}/{name}") as file:
                files[name] = file.read()
        return files

    def _files(self) -> paramiko.SFTPClient:
        if not self._terminal or not self._terminal.remote_conn_pre:
            raise EOFError
        self._sftp = self._sftp or self._terminal.remote_conn_pre.open_sftp()
        return self._sftp

    def close(self) -> None:
        """Closes without blocking, from any thread. Any call in the session's thread then fails."""
        if self._closed:
            return
        self._closed = True
        if self._socket:
            with suppress(OSError):
                self._socket.shutdown(socket.SHUT_RDWR)
        self.thread.submit(self._release)
        self.thread.shutdown(wait=False)

    def _release(self) -> None:
        if self._terminal:
            self._terminal.disconnect()
        if self._socket:
            self._socket.close()
