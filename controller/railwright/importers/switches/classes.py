"""Infers a fabric's traffic classes from its switches' existing QoS maps."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from railwright.common.grouping import multimap
from railwright.common.text import listed
from railwright.importers.switches.survey import Survey, whole
from railwright.manifests.draft import Draft
from railwright.topology.qos import PortQos

_USUAL_DSCPS = (26, 24, 48)
"""The usual DSCPs of RoCE data and CNPs, preferred if several map to one priority."""
_LARGEST_THRESHOLD = 2**31 - 1


class _Class(NamedTuple):
    lossless: bool
    dscps: tuple[int, ...]
    strict: bool
    weight: int | None
    ecn: tuple[int, int, int] | None


_Classes = dict[int, _Class]
"""By priority."""


def learn_classes(fabric: Draft, surveys: Sequence[Survey]) -> list[dict[str, Any]]:
    """Infers classes by majority of ports, and then of switches. The earlier wins a tie."""
    by_switch = {s.name: found for s in surveys if (found := _of_switch(fabric, s)) is not None}
    if unmapped := [survey.name for survey in surveys if survey.name not in by_switch]:
        fabric.todo(f"no port has QoS maps on {listed(unmapped)}", "classes")
    classes: list[dict[str, Any]] = []
    for priority, agreed, differences in _votes(by_switch):
        for difference, switches in differences.items():
            place = listed(switches, 16)
            fabric.todo(f"priority {priority} differs on {place}: {difference}", "classes")
        if agreed is None:
            continue
        free = [dscp for dscp in agreed.dscps if all(dscp != c["dscp"] for c in classes)]
        if not free or not priority:
            why = (
                "it carries all unclassified traffic" if free else "no DSCP of its own leads to it"
            )
            fabric.todo(f"priority {priority} is not a class: {why}", "classes")
            continue
        dscp = next(dscp for dscp in (*_USUAL_DSCPS, priority, free[0]) if dscp in free)
        if len(free) > 1:
            words = f"DSCPs {listed(free, 8)} all lead here; give the one that hosts use"
            fabric.todo(words, "classes", len(classes))
        if agreed.lossless and not agreed.ecn:
            fabric.todo("its queues have no usable ECN thresholds", "classes", len(classes))
        classes.append(_as_fields(priority, dscp, agreed))
    return classes


def _as_fields(priority: int, dscp: int, found: _Class) -> dict[str, Any]:
    fields = {
        "name": f"{'lossless' if found.lossless else 'lossy'}-{priority}",
        "dscp": dscp,
        "pfcPriority": priority,
        "lossless": found.lossless or None,
        "strict": found.strict or None,
        "weight": found.weight,
        "ecn": found.ecn and dict(zip(("min", "max", "markPercent"), found.ecn, strict=True)),
    }
    return {name: value for name, value in fields.items() if value is not None}


def _votes(
    voters: dict[str, _Classes],
) -> Iterator[tuple[int, _Class | None, dict[str, list[str]]]]:
    """Yields each priority's most common settings, and who differs from them and how."""
    for priority in sorted({priority for classes in voters.values() for priority in classes}):
        forms = {voter: classes.get(priority) for voter, classes in voters.items()}
        present = Counter(form for form in forms.values() if form)
        agreed = present.most_common(1)[0][0] if 2 * present.total() >= len(forms) else None
        others = (voter for voter in forms if forms[voter] != agreed)
        yield priority, agreed, multimap((_difference(forms[v], agreed), v) for v in others)


def _difference(form: _Class | None, agreed: _Class | None) -> str:
    if form is None:
        return "it is not a class there"
    if agreed is None:
        return f"only there is it a {'lossless' if form.lossless else 'lossy'} class"
    words = (
        "it is lossless" if form.lossless else "it is lossy",
        f"its DSCPs are {listed(form.dscps, 8) or 'none'}",
        "it is strict" if form.strict else "it is not strict",
        f"its weight is {form.weight or 'not set'}",
        "ECN is {} to {} bytes at {}%".format(*form.ecn) if form.ecn else "ECN is off",
    )
    return ", ".join(w for w, a, b in zip(words, form, agreed, strict=True) if a != b)


def _of_switch(fabric: Draft, survey: Survey) -> _Classes | None:
    """Infers a switch's classes. Ports without PFC count only if no port has it."""
    bindings = survey.config.get("PORT_QOS_MAP", {})
    mapped = [port for port in survey.ports if port in bindings]
    alike: dict[str, _Classes] = {}
    by_port = {}
    for port in [port for port in mapped if bindings[port].get("pfc_enable")] or mapped:
        settings = str((bindings[port], survey.queues[port]))
        if settings not in alike:
            alike[settings] = _of_port(survey, port)
        by_port[port] = alike[settings]
    classes = {}
    for priority, agreed, differences in _votes(by_port):
        for difference, ports in differences.items():
            place = f"{survey.name} {listed(ports)}"
            fabric.todo(f"priority {priority} differs on {place}: {difference}", "classes")
        if agreed:
            classes[priority] = agreed
    return classes if by_port else None


def _of_port(survey: Survey, port: str) -> _Classes:
    """Infers a port's classes. A lossy queue is a class if it has its own scheduler."""
    qos, queues = PortQos(survey.config, port), survey.queues[port]
    leads_to = {dscp: qos.queue(dscp) for dscp in range(64)}
    usual = Counter(leads_to.values()).most_common(1)[0][0]
    schedulers = {str(number): entry.get("scheduler") for number, entry in queues.items()}
    classes = {}
    for priority in range(8):
        lossless = str(priority) in qos.paused
        queue = qos.paused_queue(str(priority)) if lossless else str(priority)
        dscps = tuple(dscp for dscp, target in leads_to.items() if target == queue)
        if lossless:
            dscps = tuple(dscp for dscp in dscps if qos.protects(str(priority), dscp))
        elif not (priority and dscps) or schedulers.get(queue) in (None, schedulers.get(usual)):
            continue
        scheduler = survey.config.get("SCHEDULER", {}).get(str(schedulers.get(queue)), {})
        strict = scheduler.get("type") == "STRICT"
        weight = None if strict else whole(scheduler.get("weight"), 1, 100)
        profile = queues.get(int(queue), {}).get("wred_profile") if whole(queue, 1, 7) else None
        ecn = _ecn(survey, str(profile)) if lossless else None
        classes[priority] = _Class(lossless, dscps, strict, weight, ecn)
    return classes


def _ecn(survey: Survey, name: str) -> tuple[int, int, int] | None:
    profile = survey.config.get("WRED_PROFILE", {}).get(name, {})
    low = whole(profile.get("green_min_threshold"), 0, _LARGEST_THRESHOLD)
    high = whole(profile.get("green_max_threshold"), low or 0, _LARGEST_THRESHOLD)
    percent = whole(profile.get("green_drop_probability", "100"), 1, 100)
    if profile.get("ecn", "ecn_none") == "ecn_none" or low is None or high is None or not percent:
        return None
    return low, high, percent
