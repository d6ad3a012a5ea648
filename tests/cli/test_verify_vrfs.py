"""What `verify` prints for the VRF back end."""

import json
import shutil
from pathlib import Path

from tests.fabrics import write
from tests.verify.vrf_fabrics import documents, evpn


def test_what_a_site_carries_is_never_called_proved(cli):
    write(Path("site.yaml"), documents(underlay="External"))
    Path("saved").mkdir()
    for name, config in evpn()[1].items():
        Path(f"saved/{name}.json").write_text(json.dumps(config))
    proved, trusted = cli("verify -f site.yaml --current saved").split("Taken on trust")
    assert "Partly proved on f" in proved
    assert "Proved" not in proved
    assert "reach each other" not in proved
    report = cli("verify -f site.yaml --current saved -o json")
    assert report["takenOnTrust"] == report["exceptions"][:3]
    assert all(line in " ".join(trusted.split()) for line in report["takenOnTrust"])


def test_vrf_lite_is_proved_on_live_switches(cli, serve):
    shutil.rmtree("fabric")
    Path("fabric").mkdir()
    write(Path("fabric/all.yaml"), documents(jobs=()))
    write(Path("jobs.yaml"), documents()[-2:])
    serve()
    cli("apply -f lab -f jobs.yaml")
    text = cli("verify -f lab -f jobs.yaml")
    assert "Proved on f" in text
    assert "no link or route joins one tenant's VRF to another's: VrfBlue, VrfRed" in text
    assert "vrf_name" not in text
    assert "takenOnTrust" not in cli("verify -f lab -f jobs.yaml -o json")
