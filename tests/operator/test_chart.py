"""The Helm chart: what it renders, what it permits, and what outlasts an upgrade or uninstall."""

import asyncio
import json
import tomllib

import pytest
import yaml
from cryptography import x509

from railwright.api.kinds import KINDS
from railwright.k8s.access import TOKEN_REVIEW
from railwright.k8s.client import KubeClient
from railwright.k8s.kinds import LEASE, POD, Kind
from railwright.k8s.store import API_KINDS
from railwright.lab.cluster import ClusterError
from railwright.operator.webhook.registration import CONFIGURATION, WEBHOOKS
from railwright.workloads.kinds import DRA_GROUP, DRA_PLURALS, JOB_KINDS
from tests.fabrics import resource
from tests.operator.chart import (
    ACCOUNT,
    CHART,
    NAMESPACE,
    VALUES,
    HelmError,
    install,
    operator_container,
    options_of,
    rendered,
)
from tests.operator.site import eventually

REVIEW = Kind("authorization.k8s.io/v1", "SubjectAccessReview", "subjectaccessreviews", False)
VERSION = yaml.safe_load((CHART / "Chart.yaml").read_text())["appVersion"]
DIGEST = "sha256:" + "0" * 64
EVERYTHING = {
    "image": {"repository": "registry.example:5000/railwright", "digest": DIGEST},
    "imagePullSecrets": [{"name": "registry"}],
    "logFormat": "text",
    "extraArgs": ["--lease-seconds=30"],
    "credentialSecrets": [{"namespace": "default", "name": "switches"}],
    "nodeSelector": {"role": "infra"},
    "tolerations": [{"operator": "Exists"}],
    "priorityClassName": "system-cluster-critical",
    "podAnnotations": {"note": 'a: "b"\n{{ c }}'},
    "podLabels": {"team": "1", "app.kubernetes.io/name": "other"},
    "podSecurityContext": {"runAsUser": None, "runAsGroup": None, "fsGroup": None},
    "webhook": {"certificates": {"source": "CertManager", "extraAddresses": ["10.0.0.1"]}},
    "dashboard": {"port": 9444, "secretName": "site-certificate"},
    "metrics": {
        "port": 9090,
        "tlsPort": 9091,
        "serviceMonitor": {"enabled": True, "labels": {"release": "p"}},
    },
    "hostAgent": {"enabled": True},
}
OWN_ISSUER = {"source": "CertManager", "issuerRef": {"name": "site", "kind": "ClusterIssuer"}}
ADD_ONS = ("cert-manager.io/v1", "monitoring.coreos.com/v1")


def as_list(documents):
    return json.dumps({"apiVersion": "v1", "kind": "List", "items": documents})


def test_it_lints_and_has_the_packages_version(release):
    assert "0 chart(s) failed" in release.helm("lint", "--strict", CHART)
    project = tomllib.loads((CHART.parents[1] / "pyproject.toml").read_text())["project"]
    about = yaml.safe_load((CHART / "Chart.yaml").read_text())
    assert about["version"] == about["appVersion"] == project["version"]


@pytest.mark.parametrize(
    ("values", "certificates"),
    [
        ({}, ["Secret"]),
        (EVERYTHING, ["Certificate", "Certificate", "Issuer", "Issuer"]),
        ({"webhook": {"certificates": OWN_ISSUER}}, ["Certificate"]),
        ({"webhook": {"certificates": {"source": "Secret"}}, "replicas": 1}, []),
    ],
    ids=["defaults", "everything", "own-issuer", "own-secret"],
)
def test_values_give_what_the_server_and_the_command_accept(release, values, certificates):
    documents, kubectl = rendered(release, values), release.control_plane.kubectl
    assert (
        sorted(k for k, _ in documents if k in ("Secret", "Certificate", "Issuer")) == certificates
    )
    assert {d["metadata"]["labels"]["app.kubernetes.io/name"] for d in documents.values()} == {
        "railwright"
    }
    built_in = [d for d in documents.values() if d["apiVersion"] not in ADD_ONS]
    flags = ("--server-side", "--field-manager=helm", "--dry-run=server", "--validate=strict")
    kubectl("apply", *flags, "-f-", input=as_list(built_in))

    template = documents["Deployment", "railwright"]["spec"]["template"]
    (container,) = template["spec"]["containers"]
    options = options_of(container)
    ports = {port["name"]: port["containerPort"] for port in container["ports"]}
    assert ports == {
        "metrics": options["health_port"],
        "webhook": options["webhook_port"],
        "dashboard": options["dashboard_port"],
        "metrics-tls": options["metrics_port"],
    }
    assert str(options["dashboard_certs"]) == container["volumeMounts"][-1]["mountPath"]
    assert options["dashboard_advertise"] == f"$({container['env'][0]['name']})"
    assert str(options["webhook_certs"]) == container["volumeMounts"][0]["mountPath"]
    for service in (options["webhook_service"], "railwright-metrics", "railwright-dashboard"):
        spec = documents["Service", service]["spec"]
        assert spec["selector"].items() <= template["metadata"]["labels"].items()
        assert spec["ports"][0]["targetPort"] in ports


@pytest.mark.parametrize(
    ("values", "field"),
    [
        ({"replica": 3}, "replica"),
        ({"metrics": {"tlsPort": None}}, "give --reset-then-reuse-values"),
        ({"expectedSwitches": 0}, "/expectedSwitches"),
        ({"expectedPlanes": 0}, "/expectedPlanes"),
        ({"portsPerSwitch": 0}, "/portsPerSwitch"),
        ({"webhook": {"port": 443}}, "/webhook/port"),
        ({"webhook": {"certificates": {"source": "certmanager"}}}, "/webhook/certificates/source"),
        ({"image": {"repository": "registry.example/railwright:1"}}, "/image/repository"),
        ({"gateImage": {"repository": "registry.example/gate:1"}}, "/gateImage/repository"),
        ({"gateImage": {"tag": "1"}}, "set gateImage.repository"),
        ({"credentialSecrets": [{"name": "switches"}]}, "/credentialSecrets/0"),
        ({"metrics": {"requireToken": None}}, "requireToken"),
    ],
)
def test_a_wrong_value_is_named(release, values, field):
    with pytest.raises(HelmError, match=field):
        rendered(release, values)


@pytest.mark.parametrize(
    ("gate", "expected"),
    [
        ({}, "registry.example/railwright:7"),
        (None, "registry.example/railwright:7"),
        ({"repository": "registry.example/gate"}, f"registry.example/gate:{VERSION}"),
        ({"repository": "gate", "tag": "8"}, "gate:8"),
        ({"repository": "gate", "tag": "8", "digest": DIGEST}, f"gate@{DIGEST}"),
    ],
)
def test_the_gate_has_its_own_image_or_else_the_operators(release, gate, expected):
    values = {"image": {"repository": "registry.example/railwright", "tag": "7"}, "gateImage": gate}
    container = operator_container(release, values)
    assert options_of(container)["gate_image"] == expected
    assert container["image"] == "registry.example/railwright:7"


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ({}, {"requests": {"cpu": "1000m", "memory": "1024Mi"}}),
        ({"expectedSwitches": 24}, {"requests": {"cpu": "250m", "memory": "408Mi"}}),
        ({"expectedSwitches": 5120}, {"requests": {"cpu": "1000m", "memory": "5504Mi"}}),
        (
            {"expectedSwitches": 80, "portsPerSwitch": 512},
            {"requests": {"cpu": "500m", "memory": "704Mi"}},
        ),
        (
            {"sharding": True, "replicas": 5, "expectedPlanes": 4},
            {"requests": {"cpu": "250m", "memory": "664Mi"}},
        ),
        (
            {"expectedPlanes": None, "portsPerSwitch": None},
            {"requests": {"cpu": "1000m", "memory": "1024Mi"}},
        ),
        (
            {"resources": {"requests": {"cpu": 0, "memory": "1Gi"}}},
            {"requests": {"cpu": 0, "memory": "1Gi"}},
        ),
        (
            {"resources": {"limits": {"memory": "1Gi"}}},
            {"requests": {"cpu": "1000m"}, "limits": {"memory": "1Gi"}},
        ),
    ],
)
def test_requests_follow_the_fabrics_size_unless_they_are_given(release, values, expected):
    assert operator_container(release, values)["resources"] == expected


def test_a_replica_has_room_for_its_planes_when_another_has_died(release):
    def megabytes(replicas, planes=4, sharding=True):
        values = {"replicas": replicas, "expectedPlanes": planes, "sharding": sharding}
        container = operator_container(release, values)
        assert ("--sharding" in container["args"]) == sharding
        return int(container["resources"]["requests"]["memory"].removesuffix("Mi"))

    none, one, two, three, four, five, six = map(megabytes, range(7))
    assert none == one == two == megabytes(6, planes=1) == megabytes(6, sharding=False)
    assert two > three == four > five == six


def test_replicas_are_spread_over_the_nodes(release):
    deployment = rendered(release, {"replicas": 4})["Deployment", "railwright"]
    template = deployment["spec"]["template"]
    [spread] = template["spec"]["topologySpreadConstraints"]
    assert (spread["topologyKey"], spread["maxSkew"]) == ("kubernetes.io/hostname", 1)
    assert spread["labelSelector"]["matchLabels"].items() <= template["metadata"]["labels"].items()
    assert deployment["spec"]["replicas"] == 4


async def test_the_operators_requests_queue_apart_from_the_tenants(release):
    kubectl = release.control_plane.kubectl
    kinds = "flowschemas,prioritylevelconfigurations"
    items = json.loads(kubectl("get", kinds, "-ojson"))["items"]
    names = {item["metadata"]["uid"]: item["metadata"]["name"] for item in items}
    leases, ours = ("railwright-leases", "leader-election"), ("railwright", "railwright")
    lease = LEASE.typed({"metadata": {"name": "trial"}})
    review = TOKEN_REVIEW.typed({"spec": {"token": "none"}})
    requests = {
        ("POST", LEASE.path(NAMESPACE)): (lease, leases),
        ("GET", LEASE.path(NAMESPACE, "trial")): (None, leases),
        ("PUT", LEASE.path(NAMESPACE, "trial")): (lease, leases),
        ("GET", POD.path()): (None, ours),
        ("GET", POD.path("default")): (None, ours),
        ("GET", API_KINDS["Switch"].path()): (None, ours),
        ("POST", TOKEN_REVIEW.path()): (review, ours),
        ("GET", "/version"): (None, ours),
    }
    async with KubeClient.connect(release.kubeconfig) as account:

        async def queued_in():
            found = {}
            for request, (body, _) in requests.items():
                if request[0] == "PUT":
                    body = await account.get(LEASE, "trial", NAMESPACE)
                deadline = asyncio.get_running_loop().time() + 30
                async with await account._send(*request, {}, body, deadline=deadline) as answer:
                    headers = (f"X-Kubernetes-PF-{h}-UID" for h in ("FlowSchema", "PriorityLevel"))
                    found[request] = tuple(names[answer.headers[header]] for header in headers)
            kubectl("delete", "lease", "trial", "-n", NAMESPACE)
            return found

        await eventually(queued_in, {request: queue for request, (_, queue) in requests.items()})


def test_the_pod_is_restricted(release):
    kubectl = release.control_plane.kubectl
    template = release.get("deployment", "railwright")["spec"]["template"]
    assert template["spec"]["containers"][0]["securityContext"]["readOnlyRootFilesystem"]
    level = "pod-security.kubernetes.io/enforce"
    pod = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "p"}, "spec": template["spec"]}
    create = ("create", "-n", NAMESPACE, "--dry-run=server", "-f-")
    kubectl("label", "namespace", NAMESPACE, f"{level}=restricted")
    try:
        kubectl(*create, input=json.dumps(pod))
        del pod["spec"]["securityContext"]
        with pytest.raises(ClusterError, match="violates PodSecurity"):
            kubectl(*create, input=json.dumps(pod))
    finally:
        kubectl("label", "namespace", NAMESPACE, f"{level}-")


async def may(kube, user, request):
    """The request is `VERB RESOURCE[.GROUP][/SUBRESOURCE] [NAMESPACE|- [NAME]]`."""
    verb, kind, namespace, name = [*request.split(), "", ""][:4]
    kind, _, subresource = kind.partition("/")
    plural, _, group = kind.partition(".")
    attributes = {"verb": verb, "group": group, "resource": plural, "subresource": subresource}
    attributes |= {"namespace": namespace.strip("-"), "name": name}
    spec = {"user": user, "resourceAttributes": attributes}
    return (await kube.create(REVIEW, {"metadata": {}, "spec": spec}))["status"]["allowed"]


def test_the_operator_reads_the_kinds_that_it_knows_and_no_others(release):
    own_groups = ("", "railwright.dev", "admissionregistration.k8s.io")
    kueues = ("admissionchecks", "workloads")
    granted = {
        (group, plural): rule["verbs"]
        for rule in release.get("clusterrole", "railwright")["rules"]
        for group in rule["apiGroups"]
        for plural in rule["resources"]
        if group not in own_groups
    }
    assert granted == {
        **{(kind.group, kind.plural): ["get"] for kind in JOB_KINDS if kind.group},
        **{(DRA_GROUP, plural): ["get"] for plural in DRA_PLURALS.values()},
        (DRA_GROUP, "resourceslices"): ["list"],
        **{("kueue.x-k8s.io", plural): ["get", "list", "watch"] for plural in kueues},
        **{("kueue.x-k8s.io", f"{plural}/status"): ["patch"] for plural in kueues},
    }


async def test_the_operator_has_what_it_needs_and_no_more(release, kube):
    webhooks = "mutatingwebhookconfigurations.admissionregistration.k8s.io"
    needed = [
        *(f"patch {kind.plural}.railwright.dev/status" for kind in KINDS.values()),
        *(f"watch {kind.plural}.railwright.dev" for kind in KINDS.values()),
        "release fabrics.railwright.dev",
        "create tenants.railwright.dev",  # To take a deletion back.
        f"patch {webhooks} - {CONFIGURATION}",
        f"get secrets {NAMESPACE}",
        f"get namespaces {NAMESPACE} {NAMESPACE}",
    ]
    withheld = [
        "get secrets default",
        f"list secrets {NAMESPACE}",
        "update leases.coordination.k8s.io kube-system",
        f"patch {webhooks} - another",
        f"create {webhooks}",
        "patch validatingadmissionpolicies.admissionregistration.k8s.io",
        "create pods default",
        "delete pods default",
        "patch pods/status default",
        "create pods/exec default",
        "patch jobs.batch default",
        "delete nodes",
        "delete fabrics.railwright.dev",
        "delete tenants.railwright.dev",
    ]
    assert [r for r in needed + withheld if await may(kube, ACCOUNT, r)] == needed


@pytest.mark.parametrize("role", ["view", "edit", "admin"])
async def test_a_tenant_only_reads_its_own_intents(release, kube, role):
    kubectl, user = release.control_plane.kubectl, f"tenant-{role}"
    kubectl("create", "rolebinding", user, f"--clusterrole={role}", f"--user={user}")
    await eventually(lambda: may(kube, user, "watch fabricintents.railwright.dev default"))
    withheld = [
        "get fabricintents.railwright.dev another",
        *(f"{verb} fabricintents.railwright.dev default" for verb in ("create", "patch", "delete")),
        "patch tenants.railwright.dev",
        "release fabrics.railwright.dev",
    ]
    assert [request for request in withheld if await may(kube, user, request)] == []


async def test_an_upgrade_keeps_the_certificate_and_the_operators_webhooks(release, kube):
    entry = {
        "name": "f.gate.railwright.dev",
        "clientConfig": {"service": {"namespace": NAMESPACE, "name": "railwright-webhook"}},
        "sideEffects": "None",
        "admissionReviewVersions": ["v1"],
    }
    registered = await kube.patch(WEBHOOKS, CONFIGURATION, {"webhooks": [entry]})
    secret = release.get("secret", "railwright-webhook")["data"]
    elsewhere = {"credentialSecrets": [{"namespace": "default", "name": "switches"}]}

    release.helm("upgrade", "railwright", CHART, values=VALUES | elsewhere)

    assert (await kube.get(WEBHOOKS, CONFIGURATION))["webhooks"] == registered["webhooks"]
    await kube.patch(WEBHOOKS, CONFIGURATION, {"webhooks": None})
    assert release.get("secret", "railwright-webhook")["data"] == secret
    assert await may(kube, ACCOUNT, "get secrets default switches")
    assert not await may(kube, ACCOUNT, "get secrets default another")


def test_the_certificate_is_for_the_service(release):
    server, authority = (
        x509.load_pem_x509_certificate((release.certs / name).read_bytes())
        for name in ("tls.crt", "ca.crt")
    )
    server.verify_directly_issued_by(authority)
    names = server.extensions.get_extension_for_class(x509.SubjectAlternativeName).value
    assert names.get_values_for_type(x509.DNSName) == [f"railwright-webhook.{NAMESPACE}.svc"]


def test_uninstalling_leaves_only_the_crds_and_their_objects(release):
    kubectl = release.control_plane.kubectl
    kubectl("create", "-f-", input=json.dumps(resource("Tenant", "kept", {"namespaces": ["kept"]})))
    kinds = "crd,deployment,mutatingwebhookconfiguration,validatingadmissionpolicy,clusterrole"
    kinds += ",flowschema,prioritylevelconfiguration"
    try:
        release.helm("uninstall", "railwright", values=None)
        left = kubectl("get", kinds, "-A", "-l=app.kubernetes.io/name=railwright", "-o=json")
    finally:
        install(release.control_plane, release.directory)
    kubectl("delete", "rwtenant", "kept")
    left = {item["metadata"]["name"]: item for item in json.loads(left)["items"]}
    assert left.keys() == {f"{kind.plural}.railwright.dev" for kind in KINDS.values()}
    for crd in left.values():
        assert "Prune=false" in crd["metadata"]["annotations"]["argocd.argoproj.io/sync-options"]
