"""Railwright's assumptions about gNMI authentication."""

from railwright.lab.conformance.assumption import assumes
from railwright.lab.conformance.bench import Bench, Skip, Untrue
from railwright.sonic.anonymous import probe_anonymous_write
from railwright.sonic.gnmi import GnmiClient


@assumes(
    "Over TLS, gNMI refuses a Set that comes with no login.",
    dependents="all isolation, since anyone who can write can remove it",
)
async def login_required(bench: Bench) -> None:
    client = bench.client
    if not isinstance(client, GnmiClient):
        raise Skip("it needs gNMI")
    if client.management.transport == "InsecurePlaintext":
        raise Skip("a plaintext server checks no login")
    answer = await probe_anonymous_write(client.management, client.credentials.ca)
    if answer == "Admitted":
        raise Untrue("it admitted a Set with neither a password nor a certificate")
    if answer == "Unclear":
        raise Skip("its answer to a Set with no login is not one that SONiC's source has")
