"""Explains a design's choices in sentences."""

from collections.abc import Iterator

from railwright.common.text import counted
from railwright.design.bill import bill_of
from railwright.design.choice import MOST_GPUS_BY_PLANES, WEIGH_SCHEDULED_GPUS, Design, Solution
from railwright.design.network import Network
from railwright.design.shape import most_nodes
from railwright.topology.headroom import round_trip_microseconds
from railwright.topology.longhaul import distance, reach

_ENDPOINT_GPUS = 10_000
_PORT_ADDRESS_GPUS = 4096
_TIERS = {1: "one tier", 2: "two tiers", 3: "three tiers"}


def summary(network: Network) -> str:
    planes = f", {network.planes} planes" if network.planes > 1 else ""
    sites = f", in each of {network.sites} sites" if network.sites > 1 else ""
    if network.purpose == "ScaleUp":
        return f"one hop, {counted(network.planes, 'switch')} to a domain"
    layout = "rail-optimised" if network.is_aligned else "plain Clos"
    style = f"{layout}, " if network.tiers > 1 and network.purpose == "Backend" else ""
    return f"{style}{_TIERS[network.tiers]}{planes}{sites}"


def reasons(design: Design, solution: Solution, others: list[Solution]) -> list[str]:
    network = solution.network
    if network.purpose == "ScaleUp":
        return [*_scale_up(network)]
    if network.purpose == "Frontend":
        return [
            _FRONTEND,
            *_radix(solution),
            *_outgrown(design, solution, []),
            *_storage(solution),
            *_sites(design, solution),
        ]
    return [
        *_radix(solution),
        *_outgrown(design, solution, others),
        *_depth(design, solution, others),
        *_layout(design, solution),
        *_links(solution),
        *_scheduling(design, network),
        *_storage(solution),
        *_sites(design, solution),
        *_growth(design, solution),
    ]


_FRONTEND = (
    "Each node has a port on two leaves, and flows are hashed. RDMA is lossless and isolated by "
    "tenant. TCP has what the classes' weights leave, and like ICMP and the pod network's tunnels "
    "it passes between any two nodes. What else nodes reach this way, such as DNS or the "
    "Kubernetes API, is dropped until you list it in isolation.services."
)


_BUNDLED = (
    "The parallel links between two switches are a port channel, with one BGP session. If a member "
    "fails, the channel still gets its whole share of the flows, where separate links would not."
)


def _radix(solution: Solution) -> Iterator[str]:
    network, box = solution.network, solution.network.box
    cards = f" on {box.platform.most_line_cards} line cards" if box.is_chassis else ""
    split = f", with each port broken out into {box.breakout}" if box.breakout > 1 else ""
    words = f"{box.platform.hwsku} has {len(box.sockets)} ports of {box.speed_gbps}G{cards}{split}."
    if solution.unused_ports:
        words += f" Only {network.radix} are used: {solution.unused_ports}."
    elif network.radix < len(box.sockets):
        words += f" {network.radix} are used, as asked."
    if ratio := network.ratio(0):
        words += " At {} a leaf can have {} down and {} up.".format(ratio, *network.split(0))
    yield words


def _holds(design: Design, network: Network) -> str:
    site = " a site" * (network.sites > 1)
    return f"{most_nodes(network) * design.request.gpus_per_node:,} GPUs{site}"


def _outgrown(design: Design, solution: Solution, others: list[Solution]) -> Iterator[str]:
    request, network, small = design.request, solution.network, solution.outgrew
    if not small:
        return
    planes = f"{small.planes} planes" if small.planes > 1 else "one plane"
    stop = f"Two tiers in {planes} stop at {_holds(design, small)}"
    networks = (each.network for each in (solution, *others))
    candidates = (other for other in networks if other.box.platform is network.box.platform)
    if not any(other.tiers == 2 and other.planes > small.planes for other in candidates):
        yield f"{stop}, so this takes a third tier."
        return
    words = f"{stop}, so this takes breakout with planes, or a third tier."
    if network.tiers == 3 and (request.grow_to or request.gpus) > MOST_GPUS_BY_PLANES:
        words += f" Past {MOST_GPUS_BY_PLANES:,} GPUs it is the third tier, for its room."
    yield words


def _depth(design: Design, solution: Solution, others: list[Solution]) -> Iterator[str]:
    request, network = design.request, solution.network
    words = f"This shape holds up to {_holds(design, network)}."
    split = f"Each {design.nic_gbps}G NIC is split over {network.planes} planes, and must allow it."
    yield f"{split} {words}" if network.planes > 1 else words
    if network.tiers == 3:
        bill = bill_of(solution.shape)
        is_idle = len(solution.shape.stages[0].blocks) == 1
        yield (
            f"The third tier costs {bill.tiers[2].switches:,} switches of its own, "
            f"{bill.runs[2].optics:,} optics and 2 hops, and takes ports from the spines."
        ) + " There is one pod, so it carries nothing until the fabric grows." * is_idle
    yield from (_comparison(solution, other) for other in others)
    if "oversubscription" in request.options and len(request.oversubscription) >= network.tiers:
        unused = request.oversubscription[network.tiers - 1]
        yield f"The ratio {unused} is not used: it is for a tier that has another above it."


def _comparison(chosen: Solution, other: Solution) -> str:
    ours, theirs, network = bill_of(chosen.shape), bill_of(other.shape), other.network
    if (hwsku := network.box.platform.hwsku) != chosen.network.box.platform.hwsku:
        cards = sum(tier.line_cards for tier in theirs.tiers)
        name = f"A switch-scheduled fabric of {network.box.speed_gbps}G (--hwsku {hwsku})"
        switches = f"{theirs.switches:,} chassis with {cards:,} line cards"
    else:
        name = "A third tier" if network.tiers == 3 else _TIERS[network.tiers].capitalize()
        name += f" (--tiers {network.tiers} --planes {network.planes})"
        switches = f"{counted(theirs.switches, 'switch')} ({theirs.switches - ours.switches:+,})"
    return (
        f"{name} would take {switches}, {theirs.optics:,} optics "
        f"({theirs.optics - ours.optics:+,}) and {counted(other.shape.hops, 'hop')} "
        f"({other.shape.hops - chosen.shape.hops:+})."
    )


def _layout(design: Design, solution: Solution) -> Iterator[str]:
    network, per_leaf = solution.network, len(solution.shape.leaves[0].nodes)
    if network.is_aligned and per_leaf > 1:
        yield (
            f"Each leaf serves one rail, so groups of {per_leaf} nodes reach each "
            "other in one hop on every rail."
        )
    if network.tiers > 1:
        spines = solution.shape.stages[0]
        yield (
            f"Each leaf has {counted(spines.links, 'link')} to each of "
            f"{counted(spines.width, 'spine')}: the fewest spines that keep all paths equal, and "
            "at least two."
        )
    gpus = network.domain_nodes * design.request.gpus_per_node
    domain = "a node" if network.domain_nodes == 1 else f"a rack of {network.domain_nodes} nodes"
    has_whole_racks = 1 < network.domain_nodes <= per_leaf and network.tiers > 1
    whole = " Groups hold whole racks." if has_whole_racks else ""
    yield (
        f"A scale-up domain is {domain}, with {counted(gpus, 'GPU')}. Traffic inside one stays "
        f"off this fabric, so keep tensor and expert parallelism within it.{whole}"
    )


def _links(solution: Solution) -> Iterator[str]:
    network, shape = solution.network, solution.shape
    if network.nic_ports > 1:
        yield (
            f"Each NIC has {network.nic_ports} ports of {network.box.speed_gbps}G in a port "
            "channel to one leaf. It survives losing a cable, but no flow is faster than a port."
        )
    if network.has_port_channels:
        is_parallel = max(0, shape.long_links, *(stage.links for stage in shape.stages)) > 1
        yield _BUNDLED if is_parallel else "No two switches have parallel links to bundle."
    if network.is_unnumbered and shape.stages:
        yield "Links between switches have no addresses: BGP runs over link-local ones."


def _scheduling(design: Design, network: Network) -> Iterator[str]:
    gpus = design.request.grow_to or design.request.gpus
    if network.box.platform.voq:
        words = "The switches schedule traffic through virtual output queues."
        if network.tiers > 1:
            words += " That holds within each; between them, flows are still hashed."
    elif design.sprays_in_switch:
        words = "Leaves spray packets over all paths, so the NICs must take them out of order."
    elif design.request.scheduling == "spray":
        words = (
            "This image cannot spray packets, so the NICs must: by varying the UDP source port, "
            "which the switches hash, and taking packets out of order."
        )
    else:
        words = "Endpoints schedule traffic, and switches hash flows over the paths."
    if gpus <= _ENDPOINT_GPUS:
        words += (
            f" Up to about {_ENDPOINT_GPUS:,} GPUs an endpoint-scheduled fabric is the one to "
            "choose: its switches cost less, and few flows collide."
        )
    elif gpus >= WEIGH_SCHEDULED_GPUS:
        words += (
            f" From {WEIGH_SCHEDULED_GPUS:,} GPUs a switch-scheduled fabric is worth weighing: "
            "chassis can save a tier and need nothing of the NICs, but cost more a port, and one "
            "that fails takes more with it."
        )
    yield words


def _storage(solution: Solution) -> Iterator[str]:
    network = solution.network
    for storage in (c for c in network.classes if c["name"] == "storage"):
        yield (
            f"Storage has {counted(network.storage_ports, 'port')}, and a lossless class "
            f"(DSCP {storage['dscp']}) that is guaranteed {storage['weight']}% of any congested "
            f"link. Its range, {solution.plan.ranges['storage'].prefix}, is the service `storage`, "
            "which every tenant may reach."
        )


def _sites(design: Design, solution: Solution) -> Iterator[str]:
    link, verdict = solution.network.long_haul, solution.verdict
    if not link or not verdict:
        return
    outcome = "lossless" if verdict.outcome == "Lossless" else "lossy with ECN"
    if design.request.lossy_sites:
        outcome = "lossy with ECN, as asked"
    yield (
        f"Sites are {distance(link.meters)} apart ({reach(link.meters)}), a round trip of "
        f"{round_trip_microseconds(link.meters):,.0f} us. The links between them run "
        f"{outcome}: {verdict.reason}."
    )
    if not design.request.macsec_secret:
        yield "Those links are not encrypted. --macsec-secret adds MACsec."


def _scale_up(network: Network) -> Iterator[str]:
    gbps = network.planes * network.box.speed_gbps
    yield (
        f"Each of a domain's {network.domain_nodes * network.nics} accelerators has a link to each "
        f"of its switches, {gbps:,}G in all. The switches have no other links, so traffic is "
        "lossless, takes one hop and cannot leave the domain."
    )


def _growth(design: Design, solution: Solution) -> Iterator[str]:
    request, network, plan = design.request, solution.network, solution.plan
    limits = [each.plan.most_nodes for each in design.solutions if each.network.copies > 1]
    most = f" up to {min(limits) * request.gpus_per_step:,} GPUs" if limits else ""
    words = f"Growth{most} renumbers no host."
    if request.grow_to:
        words += " Within --grow-to it only adds switches and cables."
    elif network.tiers > 1:
        words += " It recables the spines, unless --grow-to sizes them now."
    yield words
    if request.gpus * network.nics // request.gpus_per_node > _PORT_ADDRESS_GPUS:
        spare, length = plan.ranges["tenants"].prefix, plan.tenant_prefix_length
        packed = "" if request.grow_to or network.copies == 1 else "; --grow-to makes them smaller"
        yield (
            f"At this size give tenants prefixes, to keep isolation rules few. {spare} has room "
            f"for {2 ** (length - spare.prefixlen):,} of /{length}{packed}."
        )
