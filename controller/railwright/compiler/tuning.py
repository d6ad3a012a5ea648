"""Per-job tuning: the thresholds and load-balancing mode that jobs set. It takes no port down."""

from collections.abc import Iterable, Mapping

from railwright.api.fabric import FabricSpec
from railwright.api.profile import LoadBalancing, TrafficProfileSpec
from railwright.compiler.static import StaticConfig
from railwright.configdb.config import Config, Edits, lookup
from railwright.topology.claims import Claim


def _ranked(jobs: Mapping[str, Claim]) -> list[tuple[str, TrafficProfileSpec]]:
    """Returns the jobs that have a profile, by highest precedence and then by age."""
    profiled = ((key, claim.profile.spec) for key, claim in jobs.items() if claim.profile)
    return sorted(profiled, key=lambda job: (-job[1].precedence, jobs[job[0]].since, job[0]))


def winners(fabric: FabricSpec, static: StaticConfig, jobs: Mapping[str, Claim]) -> dict[str, str]:
    """Returns, for each class, the job on the leaf that sets its shared profiles."""
    if fabric.tuning == "Disabled":
        return {}
    chosen: dict[str, str] = {}
    for key, profile in _ranked(jobs):
        name = static.tuned_as(profile)
        if fabric.tuning == "Always" or not any(rivals(static, jobs, key, name)):
            chosen.setdefault(name, key)
    return chosen


def rivals(
    static: StaticConfig, jobs: Mapping[str, Claim], key: str, class_name: str
) -> Iterable[str]:
    """Yields the other jobs that use a class. A job without a profile may be using any."""
    for other, claim in jobs.items():
        may_use = not claim.profile or static.tuned_as(claim.profile.spec) == class_name
        if may_use and other != key:
            yield other


def preferred_mode(static: StaticConfig, jobs: Mapping[str, Claim]) -> LoadBalancing:
    """Returns the first supported load-balancing mode that the top-ranked job prefers."""
    preferences = next((profile.load_balancing for _, profile in _ranked(jobs)), [])
    return next((mode for mode in preferences if mode in static.balancing), "Hash")


def compile_tuning(
    static: StaticConfig, found: Config, profiles: Mapping[str, TrafficProfileSpec]
) -> Edits:
    """Sets each shared profile from its class's TrafficProfile, or to the class's default."""
    if static.fixed_ecn:
        profiles = {name: p.model_copy(update={"ecn": None}) for name, p in profiles.items()}
    return {
        key: entry | shared_profile.tuned(profiles.get(shared_profile.traffic_class.name))
        for key, shared_profile in static.shared_profiles.items()
        if (entry := lookup(found, key)) is not None
    }


def winning_profiles(
    fabric: FabricSpec, static: StaticConfig, jobs: Mapping[str, Claim]
) -> dict[str, TrafficProfileSpec]:
    chosen = ((name, jobs[key].profile) for name, key in winners(fabric, static, jobs).items())
    return {name: profile.spec for name, profile in chosen if profile}
