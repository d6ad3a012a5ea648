"""Whether an honest RoCEv2 packet meets a rule's matches: surely, never, or possibly (None)."""

from collections.abc import Mapping

from railwright.fabric.addresses import AddressSet, subnet

_ROCE = {"IP_PROTOCOL": 17, "L4_DST_PORT": 4791}
_NEVER_UDP_OVER_IP = ("ETHER_TYPE", "ICMP", "TCP_FLAGS")


def roce_meets(conditions: Mapping[str, str], source: AddressSet) -> bool | None:
    answers = [_meets(field, value, source) for field, value in conditions.items()]
    return False if False in answers else None if None in answers else True


def _meets(field: str, value: str, source: AddressSet) -> bool | None:
    if field.startswith(_NEVER_UDP_OVER_IP) or (field == "IP_TYPE" and "IPV" not in value.upper()):
        return False
    try:
        if field in ("SRC_IP", "SRC_IPV6"):
            span = subnet(value)
            alike = [ours for ours in source.spans if ours.version == span.version]
            inside = [*source.within(span)]
            return bool(inside) and (inside == alike or None)
        if (wanted := _ROCE.get(field.removesuffix("_RANGE"))) is not None:
            low, _, high = value.partition("-")
            return int(low, 0) <= wanted <= int(high or low, 0)
    except ValueError:
        pass
    return None
