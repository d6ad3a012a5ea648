"""Reads the roles of Grove's PodCliqueSets, scaling groups and PodCliques."""

from collections.abc import Iterator
from dataclasses import replace

from railwright.common.text import listed
from railwright.workloads.fields import Field
from railwright.workloads.templates import Role, SharedClaim, read_pod


def clique_set(job: Field) -> Iterator[Role]:
    spec = job.need("spec")
    template, sets = spec.need("template"), spec["replicas"].count(0)
    groups = _groups_by_clique(template)
    for clique in template.need("cliques"):
        name, own = clique.need("name").text(), clique.need("spec")
        group = groups.get(name, Field(None))
        copies = sets * group["replicas"].count(1)
        pods = copies * (own["replicas"].count(0) or 1)  # Grove's webhook turns 0 into 1.
        names = {name, group["name"].text(name)}
        shared = (
            *_shared_claims(template, template, names, 1, sets),
            *_shared_claims(template, group, {name}, sets, copies),
            *_shared_claims(template, clique, {name}, copies, pods),
        )
        pod = read_pod(own.need("podSpec"), [clique])
        yield Role(name, pods, replace(pod, shared_claims=shared))


def clique(job: Field) -> Iterator[Role]:
    spec = job.need("spec")
    pod = read_pod(spec.need("podSpec"), [job["metadata"]])
    yield Role(spec["roleName"].text(), spec["replicas"].count(0), pod)


def scaling_group(job: Field) -> Iterator[Role]:
    """A scaling group has no roles of its own: it only names cliques of its set."""
    return iter(())


def _groups_by_clique(template: Field) -> dict[str, Field]:
    names = dict.fromkeys(clique.need("name").text() for clique in template.need("cliques"))
    groups = {}
    for group in template["podCliqueScalingGroups"]:
        for member in group.need("cliqueNames"):
            name = member.text()
            if name not in names:
                raise member.malformed(f"there is no clique {name}", f"use {listed(names)}")
            if name in groups:
                raise member.malformed(f"{name} is in a scaling group already", "keep it in one")
            groups[name] = group
    return groups


def _shared_claims(
    template: Field, level: Field, names: set[str], instances: int, replicas: int
) -> Iterator[SharedClaim]:
    """Yields the claims that `level` (the set, a group or a clique) shares with pods in `names`."""
    inline = {t["name"].text(): t["templateSpec"] for t in template["resourceClaimTemplates"]}
    for entry in level["resourceSharing"]:
        only = entry["filter"]
        children = (*only["childCliqueNames"], *only["childScalingGroupNames"])
        if not only or any(child.text() in names for child in children):
            name = entry.need("name").text()
            copies = replicas if entry["scope"].text() == "PerReplica" else instances
            spec = inline[name]["spec"] if name in inline else Field(None)
            yield SharedClaim(entry.path, copies, name, entry["namespace"].text(), spec)
