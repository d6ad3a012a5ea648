"""Ends a node's quarantine at an administrator's request."""

from railwright.common.errors import UserError
from railwright.common.text import suggest
from railwright.k8s.client import KubeClient
from railwright.k8s.kinds import Json
from railwright.k8s.store import INTENT, require_crds


def quarantined(intent: Json) -> list[Json]:
    return [member for member in intent["spec"]["members"] if "quarantine" in member]


async def intents_holding(client: KubeClient, node: str) -> list[Json]:
    await require_crds(client)
    found = await client.list(INTENT)
    held = [(member["node"], intent) for intent in found for member in quarantined(intent)]
    if intents := [intent for name, intent in held if name == node]:
        return intents
    hint = suggest(node, (name for name, _ in held), "see `railwright status`")
    raise UserError(f"Node {node} is not in quarantine; {hint}")


async def release(client: KubeClient, intent: Json, node: str) -> str:
    """Ends the quarantine shown in `intent`. Fails if another pod has been lost there since."""
    (shown,) = (member for member in quarantined(intent) if member["node"] == node)
    freed = [{field: value for field, value in shown.items() if field != "quarantine"}]
    if "slurm" in intent["spec"]:
        freed = []  # Otherwise it would be quarantined again, since Slurm still shows it down.

    def without_quarantine(now: Json) -> Json | None:
        if shown in (members := now["spec"]["members"]):
            at = members.index(shown)
            return {"spec": {"members": [*members[:at], *freed, *members[at + 1 :]]}}
        if any(member["node"] == node for member in quarantined(now)):
            raise UserError("its quarantine has changed meanwhile; look again, and repeat this")
        return None

    was_needed = await client.amend(INTENT, intent, without_quarantine)
    return f"Released {node} from {key_of(intent)}." if was_needed else ""


def key_of(item: Json) -> str:
    return "/".join(filter(None, (item["metadata"].get("namespace"), item["metadata"]["name"])))
