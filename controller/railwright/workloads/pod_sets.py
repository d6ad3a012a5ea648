"""Reads the `podSets` in which an AppWrapper declares the pods of a component of any kind."""

import re
from collections.abc import Iterator
from itertools import islice

from railwright.workloads.fields import Field
from railwright.workloads.templates import Role, read_template

_STEP = r"\.([^.\[]+)|\[([0-9]{1,9})\]"


def declared_roles(component: Field) -> Iterator[Role]:
    for pod_set in component["podSets"]:
        path = pod_set.need("path")
        template = read_template(_template_at(path, component["template"]))
        steps = (step for step in path.text().split(".") if step not in ("template", "spec"))
        yield Role(".".join(steps) or "pod", pod_set["replicas"].count(1), template)


def _template_at(path: Field, found: Field) -> Field:
    if not re.fullmatch(f"template(?:{_STEP})*", path.text()):
        raise path.malformed("is not a path", "write one such as template.spec.workers[0].template")
    for key, index in re.findall(_STEP, path.text()):
        found = found[key] if key else next(islice(found, int(index), None), Field(None))
    if not found:
        raise path.malformed("leads to nothing", "give the path of a pod template")
    return found
