"""Where chaos listens in: on what reaches the API server, and on what reaches a twin."""

import base64
import socket
import ssl
from contextlib import asynccontextmanager

from aiohttp import web

from railwright.k8s.kinds import Kind
from railwright.lab.cluster.credentials import LOOPBACK

VALIDATORS = Kind(
    "admissionregistration.k8s.io/v1",
    "ValidatingWebhookConfiguration",
    "validatingwebhookconfigurations",
    namespaced=False,
)


def rule(group, operations, resources):
    return {
        "apiGroups": [group],
        "apiVersions": ["*"],
        "operations": operations,
        "resources": resources,
    }


@asynccontextmanager
async def reviewing(site, name, on_request, on_error, **selection):
    """Tells of each request that `selection` matches, before it is stored, and allows it."""

    async def review(call):
        body = await call.json()
        request = body.pop("request")
        try:
            on_request(request)
        except Exception as error:  # The API server would only retry.
            on_error(f"the webhook {name} failed: {error!r}")
        return web.json_response(body | {"response": {"uid": request["uid"], "allowed": True}})

    certs = site.release.certs
    app, context = web.Application(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    app.router.add_post("/", review)
    context.load_cert_chain(certs / "tls.crt", certs / "tls.key")
    runner = web.AppRunner(app, handler_cancellation=True, access_log=None)
    listener = socket.create_server((LOOPBACK, 0))
    await runner.setup()
    await web.SockSite(runner, listener, ssl_context=context).start()
    webhook = {
        "name": f"{name}.test.railwright.dev",
        "clientConfig": {
            "url": f"https://{LOOPBACK}:{listener.getsockname()[1]}/",
            "caBundle": base64.b64encode((certs / "ca.crt").read_bytes()).decode(),
        },
        "failurePolicy": "Fail",
        "timeoutSeconds": 30,
        "sideEffects": "NoneOnDryRun",
        "admissionReviewVersions": ["v1"],
        **selection,
    }
    await site.kube.create(VALIDATORS, {"metadata": {"name": name}, "webhooks": [webhook]})
    try:
        yield
    finally:
        await site.kube.delete(VALIDATORS, name)
        await runner.cleanup()


class Tap:
    """Counts the calls that reach one twin, and can keep its Sets waiting."""

    def __init__(self, card):
        self.reads = 0
        """Of CONFIG_DB itself, and not of a checkpoint."""
        self.on_set = []
        """Each is awaited, with the caller's port, before the twin sees the Set."""
        admit, checkpoints, serve, peer = card.admit, card.checkpoints, card.serve, ""

        def note_caller(caller):
            nonlocal peer
            peer = caller
            admit(caller)

        def count_read(host):
            found = checkpoints(host)
            self.reads += not found
            return found

        async def announce_set(host, ops):
            port = int(peer.rpartition(":")[2])
            for listener in [*self.on_set]:
                await listener(port)
            await serve(host, ops)

        card.admit, card.checkpoints, card.serve = note_caller, count_read, announce_set
