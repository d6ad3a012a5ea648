"""The ways to request part of a GPU. Each counts as a request for the whole GPU's resource."""

import re
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import NamedTuple

NVIDIA_GPU, AMD_GPU = "nvidia.com/gpu", "amd.com/gpu"

FRACTION_ANNOTATION = re.compile(
    "gpu-fraction|gpu-memory|nvidia[.]com/container[.]([^.]+)[.]gpu-memory[.](?:request|limit)"
)
"""KAI's and Run:ai's annotations, treated as resources. The chart's policies repeat this."""


class Share(NamedTuple):
    gpu: str
    pattern: str
    """Matches a whole resource name, in syntax that Python and CEL both accept."""
    per_device: int | None
    """The amount that equals one device, or None if it is memory or cores per device."""


SHARES = (
    # The device plugins: MIG, time slices and MPS, and AMD's partitions.
    Share(NVIDIA_GPU, "nvidia[.]com/(mig-.+|gpu[.]shared)", 1),
    Share(AMD_GPU, "amd[.]com/[a-z]px_nps[0-9]+", 1),
    Share(NVIDIA_GPU, FRACTION_ANNOTATION.pattern, 1),
    # HAMi counts devices with the whole GPU's resource.
    Share(NVIDIA_GPU, "nvidia[.]com/(gpumem|gpumem-percentage|gpucores)", None),
    Share(AMD_GPU, "amd[.]com/(gpumem|gpucores)", None),
    Share(NVIDIA_GPU, "volcano[.]sh/v?gpu-number", 1),
    Share(NVIDIA_GPU, "volcano[.]sh/v?gpu-(memory|memory-percentage|cores)", None),
    Share(NVIDIA_GPU, "koordinator[.]sh/gpu[.]shared", 1),
    Share(NVIDIA_GPU, "koordinator[.]sh/gpu(-core|-memory-ratio)?", 100),
    Share(NVIDIA_GPU, "koordinator[.]sh/gpu-memory", None),
    Share(NVIDIA_GPU, "aliyun[.]com/gpu-count", 1),
    Share(NVIDIA_GPU, "aliyun[.]com/gpu-mem", None),
    Share(NVIDIA_GPU, "tencent[.]com/vcuda-core", 100),
    Share(NVIDIA_GPU, "tencent[.]com/vcuda-memory", None),
)


def fractions_among(annotations: Iterable[str]) -> list[str]:
    return [*filter(FRACTION_ANNOTATION.fullmatch, annotations)]


@lru_cache(1024)
def share_named(resource: str) -> Share | None:
    return next((share for share in SHARES if re.fullmatch(share.pattern, resource)), None)


def device_count(gpus: Mapping[str, int]) -> int:
    """Returns how many devices these requests for whole and partial GPUs add up to."""
    counted = implied = 0
    for resource, amount in gpus.items():
        share = share_named(resource)
        if not share or share.per_device == 1:
            counted += amount
        else:
            implied = max(implied, amount // share.per_device if share.per_device else 0, 1)
    return counted or implied
