"""A kubeconfig means to us what it means to kubectl, which each test asks as well."""

import asyncio
import json
import os
import ssl
import subprocess
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
import yaml
from aiohttp import web
from aiohttp.test_utils import RawTestServer
from cryptography import x509
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

from railwright.k8s.client import KubeClient
from railwright.k8s.kinds import NODE, Kind
from railwright.k8s.transport import KubeError
from railwright.lab.cluster.programs import ensure_programs
from tests.k8s.support import edited_kubeconfig

REVIEW = Kind("authentication.k8s.io/v1", "SelfSubjectReview", "selfsubjectreviews", False)
VERSION = "client.authentication.k8s.io/v1"
PEM = Encoding.PEM


@pytest.fixture
def admin(control_plane):
    return yaml.safe_load(control_plane.kubeconfig.read_text())["users"][0]["user"]


@pytest.fixture
def who(monkeypatch, tmp_path):
    async def who(*files):
        monkeypatch.setenv("KUBECONFIG", os.pathsep.join(map(str, files)))
        async with KubeClient.connect() as kube:
            ours = (await kube.create(REVIEW, {"metadata": {}}))["status"]["userInfo"]["username"]
        line = [
            ensure_programs() / "kubectl",
            f"--cache-dir={tmp_path}",
            "auth",
            "whoami",
            "-ojson",
        ]
        theirs = subprocess.run(line, capture_output=True, check=True, stdin=subprocess.DEVNULL)
        assert json.loads(theirs.stdout)["status"]["userInfo"]["username"] == ours
        return ours

    return who


@pytest.fixture
def with_plugin(control_plane, tmp_path):
    def with_plugin(script, user=(), **fields):
        plugin = tmp_path / "login"
        plugin.write_text(f"#!/bin/sh\n{script}\n")
        plugin.chmod(0o755)
        run = {"apiVersion": VERSION, "command": "./login", "interactiveMode": "Never", **fields}
        user = {"exec": run, **dict(user)}
        return edited_kubeconfig(control_plane.kubeconfig, tmp_path / "config", user=user)

    return with_plugin


def answering(**status):
    answer = {"apiVersion": VERSION, "kind": "ExecCredential", "status": status}
    return f"printf %s '{json.dumps(answer)}'"


async def test_the_first_file_to_name_a_context_chooses_it(control_plane, admin, tmp_path, who):
    def naming(name, current):
        config = yaml.safe_load(control_plane.kubeconfig.read_text())
        context = {"cluster": config["clusters"][0]["name"], "user": name}
        config["users"] = [{"name": name, "user": admin | {"as": name}}]
        config["contexts"] = [{"name": name, "context": context}]
        (tmp_path / name).write_text(yaml.safe_dump(config | {"current-context": current}))
        return tmp_path / name

    (tmp_path / "empty").touch()
    files = tmp_path / "empty", naming("a", ""), naming("b", "b"), naming("c", "c"), naming("d", "")
    assert await who(*files) == "b"


async def test_a_plugin_is_found_beside_its_file_and_its_prompts_are_shown(
    with_plugin, admin, who, capfd
):
    script = f"echo Open the page to log in >&2\n{answering(token=admin['token'])}"
    assert await who(with_plugin(script, {"as": "on-call"})) == "on-call"
    assert "Open the page to log in" in capfd.readouterr().err


async def test_a_plugin_that_asks_is_told_the_cluster(with_plugin, admin, tmp_path, who):
    script = f'echo $KUBERNETES_EXEC_INFO >>"$TOLD"\n{answering(token=admin["token"])}'
    env = [{"name": "TOLD", "value": str(tmp_path / "told")}]
    kubeconfig = with_plugin(script, provideClusterInfo=True, env=env)
    config = yaml.safe_load(kubeconfig.read_text())
    extension = {"name": "client.authentication.k8s.io/exec", "extension": {"audience": "a"}}
    config["clusters"][0]["cluster"]["extensions"] = [extension]
    kubeconfig.write_text(yaml.safe_dump(config))
    await who(kubeconfig)
    ours, theirs, *_ = map(json.loads, (tmp_path / "told").read_text().splitlines())
    assert ours == theirs


async def test_a_token_goes_before_a_plugin(with_plugin, admin, who):
    assert await who(with_plugin(answering(token="another"), admin | {"as": "a"})) == "a"


@pytest.mark.parametrize(
    ("script", "fields", "message"),
    [
        ("exit 3", {}, "login exited with 3"),
        ("echo Welcome", {}, "printed no ExecCredential"),
        (answering(), {}, "printed no ExecCredential"),
        ("", {"command": "./absent", "installHint": "Ask for it."}, "absent.*Ask for it."),
    ],
)
async def test_a_plugin_that_fails_is_named(with_plugin, script, fields, message):
    with pytest.raises(KubeError, match=f"Cannot use the kubeconfig .*{message}"):
        async with KubeClient.connect(with_plugin(script, **fields)):
            pass


async def test_an_authority_that_is_no_certificate_is_named(control_plane, tmp_path):
    config = yaml.safe_load(control_plane.kubeconfig.read_text())
    server = config["clusters"][0]["cluster"]["server"]
    config["clusters"][0]["cluster"] = {"server": server, "certificate-authority": __file__}
    (tmp_path / "config").write_text(yaml.safe_dump(config))
    with pytest.raises(KubeError, match="Cannot use the certificates"):
        async with KubeClient.connect(tmp_path / "config"):
            pass


async def test_a_plugin_may_answer_with_a_certificate(control_plane, with_plugin):
    key, certificate = (control_plane.kubeconfig.with_name(f"server.{e}") for e in ("key", "crt"))
    script = answering(clientCertificateData=certificate.read_text(), clientKeyData=key.read_text())
    async with KubeClient.connect(with_plugin(script)) as kube:
        assert Path(kube._api.configuration.cert_file).read_text() == certificate.read_text()


def self_signed(name):
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    subject = x509.Name.from_rfc4514_string(f"CN={name}")
    validity = now - timedelta(hours=1), now + timedelta(hours=1)
    certificate = x509.CertificateBuilder(subject, subject, key.public_key(), 1, *validity)
    return {
        "clientCertificateData": certificate.sign(key, SHA256()).public_bytes(PEM).decode(),
        "clientKeyData": key.private_bytes(PEM, PrivateFormat.PKCS8, NoEncryption()).decode(),
    }


async def test_a_plugins_certificate_is_renewed_once_it_is_refused(
    control_plane, with_plugin, tmp_path
):
    """The API server judges a certificate at each request, and answers 401 for an expired one."""
    issued, valid = {name: self_signed(name) for name in ("first", "second")}, "first"
    authorities = "".join(status["clientCertificateData"] for status in issued.values())
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cadata=authorities)
    tls.load_cert_chain(
        *(control_plane.kubeconfig.with_name(f"server.{e}") for e in ("crt", "key"))
    )
    tls.verify_mode = ssl.CERT_OPTIONAL

    async def answer(request):
        (((_, name),),) = request.get_extra_info("peercert")["subject"]
        return web.json_response({"name": name}, status=200 if name == valid else 401)

    def logging_in(server):
        kubeconfig = with_plugin(f"echo >>{tmp_path}/runs\n{answering(**issued[valid])}")
        return edited_kubeconfig(kubeconfig, kubeconfig, server=f"https://127.0.0.1:{server.port}")

    server = RawTestServer(answer, host="127.0.0.1")
    await server.start_server(ssl=tls)
    async with server, KubeClient.connect(logging_in(server)) as kube:
        assert await kube.get(NODE, "n") == {"name": "first"}
        valid = "second"
        logging_in(server)
        answers = await asyncio.gather(*(kube.get(NODE, "n") for _ in range(3)))
    assert answers == [{"name": "second"}] * 3
    assert (tmp_path / "runs").read_text() == "\n\n"
