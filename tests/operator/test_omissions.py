"""Manifests that leave out a safeguard, through the real kubectl."""

import copy
import json

import pytest

from railwright.api.kinds import KINDS
from railwright.lab.cluster.errors import ClusterError
from tests.fabrics import clos

VERBS = [("apply",), ("apply", "--server-side"), ("replace",)]
NAS = {"name": "nas", "prefixes": ["10.9.0.0/24"], "tenants": ["red"]}


@pytest.fixture
def send(release, control_plane):
    """Gives back the resource as the operator would read it."""
    sent = {}

    def send(verb, document):
        sent[document["kind"]] = document["metadata"]["name"]
        stored = control_plane.kubectl(*verb, "-f-", "-ojson", input=json.dumps(document))
        return KINDS[document["kind"]].model_validate_json(stored)

    yield send
    for kind, name in sent.items():
        control_plane.kubectl("delete", f"{KINDS[kind].plural}.railwright.dev", name)


def manifest(name, **spec):
    document = next(d for d in clos(rails=1) if d["metadata"]["name"] == name)
    document["spec"] |= spec
    return document


def without(document, *path):
    parent = (document := copy.deepcopy(document))["spec"]
    for step in path[:-1]:
        parent = parent[step]
    del parent[path[-1]]
    return document


@pytest.mark.parametrize("verb", VERBS, ids=" ".join)
def test_a_fabric_that_writes_keeps_its_mode_until_someone_says_observe(send, verb):
    send(("create",) if verb == ("replace",) else verb, manifest("f"))
    with pytest.raises(ClusterError, match=r'leave ended jobs.*write mode: "Observe"'):
        send(verb, without(manifest("f"), "mode"))
    send(verb, manifest("f", mode="Observe"))
    assert send(verb, without(manifest("f"), "mode")).spec.mode == "Observe"


def isolating(**fields):
    return {"isolation": {"protectedPrefixes": ["10.128.0.0/9"], **fields}}


@pytest.mark.parametrize(
    ("name", "spec", "path", "neutral"),
    [
        ("f", isolating(backend="Vrf"), ("isolation", "backend"), isolating(backend="Acl")),
        ("f", isolating(rails="Same"), ["isolation", "rails"], isolating(rails="Any")),
        (
            "f",
            isolating(services=[NAS]),
            ["isolation", "services", 0, "tenants"],
            isolating(services=[{"name": "open", "prefixes": NAS["prefixes"]}]),
        ),
        (
            "f",
            {"workloads": {"rdmaResources": ["rdma/ib"]}},
            ["workloads"],
            {"workloads": {"rdmaResources": []}},
        ),
        ("red", {"scope": "Job"}, ["scope"], {"scope": "Tenant"}),
    ],
)
def test_no_safeguard_goes_by_omission_and_each_can_be_ended_on_purpose(
    send, name, spec, path, neutral
):
    guarded, omitting = manifest(name, **spec), without(manifest(name, **spec), *path)
    send(("apply",), guarded)
    with pytest.raises(ClusterError, match=r"leaving \w+ out would"):
        send(("apply",), omitting)
    ended = send(("apply",), manifest(name, **neutral))
    if "tenants" not in path:
        assert send(("apply",), omitting).spec == ended.spec


def test_the_defaults_that_an_earlier_release_stored_may_be_left_out(send):
    workloads = {"resources": ["nvidia.com/gpu", "amd.com/gpu"], "rdmaResources": []}
    defaults = {"suspend": False, "workloads": workloads, **isolating(rails="Any")}
    stored = send(("create",), manifest("f", mode="Observe", **defaults))
    assert send(("replace",), without(manifest("f"), "mode")).spec == stored.spec
