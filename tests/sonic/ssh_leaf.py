"""The switch and the login that the SSH tests share."""

import asyncssh
import pytest

from railwright.sonic.switch import SwitchError

INERT = {"type": "DWRR", "weight": "1"}
PASSWORD, BGP_PASSWORD = "login-hunter2", "bgp-hunter2"
KEY = asyncssh.generate_private_key("ssh-ed25519")
CONFIG = {
    "PORT": {"Ethernet0": {"lanes": "0", "speed": "400000", "admin_status": "up"}},
    "SCHEDULER": {"RW_FENCE_1": INERT},
    "ACL_TABLE": {"T": {"type": "L3", "stage": "ingress", "ports": ["Ethernet0"]}},
    "ACL_RULE": {"T|R": {"PRIORITY": "1", "PACKET_ACTION": "DROP", "DST_IP": "10.0.0.0/8"}},
    "TACPLUS": {"global": {"passkey": "tacacs-hunter2"}},
}


async def failure(call):
    with pytest.raises(SwitchError) as raised:
        await call
    return raised.value
