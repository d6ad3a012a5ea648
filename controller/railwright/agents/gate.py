"""Names shared by the webhook and the start gate, the first init container of a gated pod."""

from pathlib import Path

SCRIPT = Path(__file__).with_suffix(".sh")
"""The container's program. It is installed as `railwright-gate`."""
FOLDER = "/var/run/railwright"
UID_FILE = "uid"
RELEASED, WAITING = "released", "waiting"
"""Each fabric has a folder with these two files."""
TOKEN_URL, TOKEN_HASH = "RAILWRIGHT_TOKEN_URL", "RAILWRIGHT_TOKEN_SHA256"
"""Set if the container may also ask the operator. See operator/webhook/release_tokens.py."""
