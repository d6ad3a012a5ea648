"""The GCU's rule that a port's queues, buffers and QoS map change only while it is down."""

from collections.abc import Iterator

from railwright.lab.twin.backlog import Backlog
from railwright.lab.twin.config import Changes, Config, is_up, lookup
from railwright.lab.twin.patch import Operation

PORT_BOUND = {
    "BUFFER_PG",
    "BUFFER_QUEUE",
    "BUFFER_PORT_INGRESS_PROFILE_LIST",
    "BUFFER_PORT_EGRESS_PROFILE_LIST",
    "PORT_QOS_MAP",
    "QUEUE",
}


def disturbed(config: Config, changes: Changes) -> list[str]:
    """Returns the ports that are up and whose port-bound entries would change."""
    ports = (key.partition("|")[0] for table, key in changes if table in PORT_BOUND)
    return [port for port in ports if is_up(lookup(config, "PORT", port))]


def raised_early(backlog: Backlog, changes: Changes) -> set[str]:
    """Returns the ports that would come up before their port-bound entries are in place."""
    raised = {
        key
        for (table, key), entry in changes.items()
        if table == "PORT" and is_up(entry) and not is_up(lookup(backlog.config, table, key))
    }
    return raised and raised & {key.partition("|")[0] for _, key in backlog.entry_ids(PORT_BOUND)}


def hints(backlog: Backlog, operation: Operation, changes: Changes) -> Iterator[Operation]:
    """Yields alternatives to an operation that breaks the rule: take or keep the port down."""
    for port in disturbed(backlog.config, dict.fromkeys(sorted(changes))):
        yield Operation("replace", ("PORT", port, "admin_status"), "down")
    if ports := raised_early(backlog, changes):
        op, path, value = operation
        for port in ports:
            below = ("PORT", port, "admin_status")[len(path) :]
            value = Operation("add", below, "down").apply(value)
        yield Operation(op, path, value)
