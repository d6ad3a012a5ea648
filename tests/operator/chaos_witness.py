"""Judges each state of the twins by the pods that are running. It asks the operator nothing.

It learns of pods as a validating webhook, so it sees a release before that is stored, and a pod's
end before the operator can. A watch would be late, and an early release would look timely.
"""

import base64
import socket
import ssl
from collections import Counter, defaultdict
from contextlib import asynccontextmanager
from ipaddress import ip_interface, ip_network
from itertools import pairwise, permutations

from aiohttp import web

from railwright.kube.client import Kind
from railwright.lab.cluster.credentials import LOOPBACK
from railwright.lab.cluster.nodes import ENDED, is_held
from railwright.lab.twin.config import items
from railwright.lab.twin.packets import drops
from tests.fabrics import host_rules
from tests.witness import passing

VALIDATORS = Kind(
    "admissionregistration.k8s.io/v1",
    "ValidatingWebhookConfiguration",
    "validatingwebhookconfigurations",
    namespaced=False,
)


class Witness:
    def __init__(self, topology, twins):
        self.owners = {}
        """Of each job, by name. Whoever submits one says."""
        self.violations = []
        self.seen = Counter()
        self.on_release = lambda: None
        self._topology = topology
        self._running, self._released = {}, set()
        self._last_owner = {}
        self._entitled = defaultdict(set)
        """For each node, the owner last released on it, and those bound to it since."""
        self._passing, self._named = {}, {}
        for twin in twins.values():
            twin.on_move = self._on_move
            self._on_move(twin)

    def _on_move(self, twin):
        self.seen["switch states"] += 1
        self._passing[twin.name] = passing(twin, self._topology)
        self._named[twin.name] = {*self._permitted(twin.name, twin.config)}
        self._named[twin.name].update(self._permitted(twin.name, twin.programmed()))
        named = sorted(set().union(*self._named.values()))
        for (node, owner), (next_node, next_owner) in pairwise(named):
            if node == next_node:
                self.report(f"cross-owner permit: {node} is in rules of {owner} and {next_owner}")
        for fault in self._faults():
            self.report(f"after a move on {twin.name}: {fault}")

    def _permitted(self, switch, config):
        """Each node that a permit leads from or to, with the owner in the rule's name."""
        for key, rule in host_rules(config).items():
            if drops(rule):
                continue
            sources, destinations = items(rule["IN_PORTS"]), ip_network(rule["DST_IP"])
            for port, host in self._topology.hosts.items():
                address = ip_interface(self._topology.ports[port].addresses[0]).ip
                if address in destinations or (port.switch == switch and port.name in sources):
                    yield host.node, key.partition("|RW_")[2].rpartition("_")[0]

    def _faults(self):
        flows, running = set().union(*self._passing.values()), dict(self._running.values())
        for flow in flows:
            for node, peer in permutations(flow):
                if node in running and running[node] not in self._entitled[peer]:
                    yield f"{running[node]} runs on {node}, which is open to another's {peer}"
        for flow in permutations(running, 2):
            if running[flow[0]] == running[flow[1]] and flow not in flows:
                yield f"{running[flow[0]]} runs on {flow[0]}, which cannot reach its own {flow[1]}"

    def report(self, violation):
        if violation not in self.violations:
            self.violations.append(violation)

    def _on_request(self, request):
        name, old, pod = request["name"], request["oldObject"], request["object"]
        owner = self.owners[name.rpartition("-")[0]]
        if request["operation"] == "CREATE":
            self._entitled[pod["target"]["name"]].add(owner)
            return
        pod, uid = pod or old, old["metadata"]["uid"]
        phase, is_release = pod["status"]["phase"], is_held(old) and not is_held(pod)
        # A release may die with its leader, and a kubelet starts nothing in a pod being deleted.
        if (
            phase in ENDED
            or is_held(pod)
            or (is_release and "deletionTimestamp" in old["metadata"])
        ):
            self._running.pop(uid, None)
        elif is_release:
            self._on_release(name, uid, pod["spec"]["nodeName"], owner)
        elif phase == "Running" and uid not in self._released:
            self.report(f"early start: {name} runs, and was never held")

    def _on_release(self, name, uid, node, owner):
        self._released.add(uid)
        self.seen["releases"] = len(self._released)
        self.seen["handovers"] += self._last_owner.get(node, owner) != owner
        before = set(self._faults())
        self._running[uid], self._entitled[node] = (node, owner), {owner}
        self._last_owner[node] = owner
        for fault in set(self._faults()) - before:
            self.report(f"early release of {name}: {fault}")
        if node not in {node for named in self._named.values() for node, _ in named}:
            self.report(f"early release of {name}: no permit has {node}")
        self.on_release()

    async def _review(self, call):
        review = await call.json()
        request = review.pop("request")
        try:
            self._on_request(request)
        except Exception as error:  # The API server would only retry.
            self.report(f"the witness failed: {error!r}")
        return web.json_response(review | {"response": {"uid": request["uid"], "allowed": True}})

    @asynccontextmanager
    async def reviewing(self, kube, certs, namespaces):
        app, context = web.Application(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        app.router.add_post("/", self._review)
        context.load_cert_chain(certs / "tls.crt", certs / "tls.key")
        runner = web.AppRunner(app, handler_cancellation=True)
        listener = socket.create_server((LOOPBACK, 0))
        await runner.setup()
        await web.SockSite(runner, listener, ssl_context=context).start()
        core = {"apiGroups": [""], "apiVersions": ["v1"]}
        among = {"key": "kubernetes.io/metadata.name", "operator": "In", "values": namespaces}
        webhook = {
            "name": "witness.test.railwright.dev",
            "clientConfig": {
                "url": f"https://{LOOPBACK}:{listener.getsockname()[1]}/",
                "caBundle": base64.b64encode((certs / "ca.crt").read_bytes()).decode(),
            },
            "rules": [
                {**core, "operations": ["UPDATE", "DELETE"], "resources": ["pods", "pods/status"]},
                {**core, "operations": ["CREATE"], "resources": ["pods/binding"]},
            ],
            "namespaceSelector": {"matchExpressions": [among]},
            "failurePolicy": "Fail",
            "timeoutSeconds": 30,
            "sideEffects": "NoneOnDryRun",
            "admissionReviewVersions": ["v1"],
        }
        await kube.create(VALIDATORS, {"metadata": {"name": "witness"}, "webhooks": [webhook]})
        try:
            yield
        finally:
            await kube.delete(VALIDATORS, "witness")
            await runner.cleanup()
