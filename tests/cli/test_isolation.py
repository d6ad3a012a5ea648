"""`isolation open` and `close` with files, against `lab twin`."""

from pathlib import Path

from railwright.executor.state_folder import StateFolder
from tests.cli.test_live import ALL, stages
from tests.cli.test_offline import edit

OPEN, CLOSE = f"isolation open training {ALL}", f"isolation close training {ALL}"


def test_opening_tolerates_invalid_input_and_closing_does_not(cli, lab):
    assert "Answer y, or give --yes" in cli(OPEN, status=1)
    assert "did you mean training?" in cli(f"isolation open trainig {ALL} --yes", status=1)
    cli(f"apply {ALL}")
    sound = Path("lab/twins.yaml").read_text()
    edit("lab/twins.yaml", "  mode: Enforce", "  mode: Enforce\n  suspend: true")
    edit("lab/twins.yaml", "  asn: 64602\n", "    serverName: another\n  asn: 64602\n")
    Path("intents/bad.yaml").write_text(
        "{apiVersion: railwright.dev/v1alpha1, kind: Tenant, metadata: {name: x}, spec: 7}"
    )
    Path(".railwright/rail-0.ledger.json").write_text("torn")
    with StateFolder(Path(".railwright")).locked():
        result = cli(f"{OPEN} --yes -o json", status=1)
    assert stages(result) == [("rail-0", "fence"), ("rail-0", "open")]
    assert [(p["subject"], p["reason"]) for p in result["problems"]] == [
        ("Switch rail-1", "SwitchUnread")
    ]
    assert [note["reason"] for note in result["notes"]] == ["GateUntouched"]
    assert Path(".railwright/rail-0.ledger.json").read_text() == "torn"

    Path("lab/twins.yaml").write_text(sound)
    again = cli(f"{OPEN} --yes --state elsewhere -o json")
    assert stages(again) == [("rail-1", "fence"), ("rail-1", "open")]
    assert not [*Path("elsewhere").glob("*.ledger.json")]

    Path(".railwright/rail-0.ledger.json").unlink()
    assert "Nothing was written" in cli(CLOSE, status=1)
    Path("intents/bad.yaml").unlink()
    assert "give --prune" in cli("isolation close training -f lab", status=1)
    assert "IsolationOpen" in cli(f"apply {ALL}", status=1)
    cli(CLOSE)
    assert "Proved on training" in cli(f"verify {ALL}")
    assert cli(f"{CLOSE} -o json")["sets"] == []
