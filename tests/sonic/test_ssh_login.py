"""Host keys and login keys, against the twin's server."""

import base64
import hmac

import asyncssh
import pytest

from railwright.common.errors import UserError
from railwright.lab.twin import TwinServer
from railwright.lab.twin.ssh import Login, SshServer
from railwright.sonic.credentials import Credentials
from railwright.sonic.ssh import SshClient
from railwright.sonic.ssh_keys import login_key
from tests.sonic.ssh_leaf import CONFIG, KEY, failure


async def test_a_host_key_that_is_wrong_or_unknown_is_refused_before_any_login(leaf):
    name, _, right = leaf.server.known_hosts.partition(b" ")
    other_type = asyncssh.generate_private_key("ecdsa-sha2-nistp256").export_public_key()
    for known_hosts, problem in (
        (None, "no SSH host key is known"),
        (b"another-switch " + right, "no SSH host key is known"),
        (name + b" " + KEY.export_public_key(), "is not the one in known_hosts"),
        (name + b" " + other_type, "no host key of a type"),
        (leaf.server.known_hosts + b"@revoked * " + right, "is revoked in known_hosts"),
        (KEY.export_private_key(), "not in OpenSSH's format"),
    ):
        message = str(await failure(leaf.client(known_hosts=known_hosts).read_config()))
        assert problem in message
        assert f"ssh-keyscan -p {leaf.management.ssh_port} 127.0.0.1" in message
    assert leaf.machine.logins == []


async def test_hashed_entries_and_a_second_key_for_the_same_host_are_trusted(leaf):
    name, _, right = leaf.server.known_hosts.partition(b" ")
    salt = bytes(range(20))
    hashed = b"|1|%s|%s " % tuple(map(base64.b64encode, (salt, hmac.digest(salt, name, "sha1"))))
    old = b"# replaced\n" + name + b" " + KEY.export_public_key()
    assert await leaf.client(known_hosts=old + hashed + right).read_config() == CONFIG


@pytest.mark.parametrize(
    ("algorithm", "form"),
    [("ssh-ed25519", "pkcs8-pem"), ("ssh-rsa", "pkcs1-pem"), ("ecdsa-sha2-nistp256", "openssh")],
)
async def test_it_logs_in_with_a_key_from_the_environment(leaf, tmp_path, algorithm, form):
    key = asyncssh.generate_private_key(algorithm)
    account = Login(public_key=key.export_public_key())
    async with TwinServer([leaf.switch]) as twins, SshServer(twins, account) as server:
        key.write_private_key(tmp_path / "key", form)
        (tmp_path / "hosts").write_bytes(server.known_hosts)
        login = Credentials.from_environment(
            {
                "RAILWRIGHT_USERNAME": "admin",
                "RAILWRIGHT_SSH_KEY_FILE": str(tmp_path / "key"),
                "RAILWRIGHT_KNOWN_HOSTS_FILE": str(tmp_path / "hosts"),
            }
        )
        client = SshClient(
            leaf.management.model_copy(update={"ssh_port": server.ports["leaf"]}), login
        )
        assert await client.read_config() == CONFIG
        await client.close()


@pytest.mark.parametrize("algorithm", ["ssh-ed25519", "ecdsa-sha2-nistp256"])
def test_a_key_is_read_whatever_its_padding(algorithm):
    for length in range(64):
        key = asyncssh.generate_private_key(algorithm, comment="x" * (length % 8) or None)
        assert login_key(key.export_private_key()).asbytes() == key.public_data


def test_a_key_that_cannot_be_used_is_named():
    locked = KEY.export_private_key("pkcs8-pem", "phrase").decode()
    for data, problem in (
        ({"ssh-privatekey": KEY.export_private_key().decode()}, "go together"),
        (
            {"username": "admin", "ssh-privatekey": locked},
            "ssh-privatekey in Secret n/s is not usable",
        ),
    ):
        with pytest.raises(UserError, match=problem):
            Credentials.from_secret(
                {"metadata": {"namespace": "n", "name": "s"}, "stringData": data}
            )


async def test_the_users_own_keys_and_hosts_are_never_consulted(leaf, tmp_path, monkeypatch):
    (tmp_path / ".ssh").mkdir()
    KEY.write_private_key(tmp_path / ".ssh/id_ed25519")
    (tmp_path / ".ssh/known_hosts").write_bytes(leaf.server.known_hosts)
    monkeypatch.setenv("HOME", str(tmp_path))
    assert "no SSH host key" in str(await failure(leaf.client(known_hosts=None).read_config()))
    assert "no SSH login" in str(await failure(leaf.client(password="").read_config()))
    assert "refused the SSH login" in str(await failure(leaf.client(password="no").read_config()))
    assert leaf.machine.logins == ["password"]
