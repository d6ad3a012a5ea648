from pathlib import Path

from railwright.topology import profiles


def test_a_printed_profile_can_be_saved_as_ones_own(cli):
    listing = cli("profiles")
    assert all(name in listing for name in profiles.files())
    assert len(cli("profiles -o json")["profiles"]) == 6
    assert "did you mean inference" in cli("profiles inferense", status=1)
    Path("fabric/own.yaml").write_text(cli("profiles dense-llm"))
    assert "3 TrafficProfiles" in cli("validate -f fabric")


def test_the_example_holds_every_built_in_profile_and_shows_the_figures(cli):
    tenants = Path("fabric/tenants.yaml")
    listed = f"[short-queues, {', '.join(profiles.files())}]"
    tenants.write_text(tenants.read_text().replace("[short-queues]", listed))
    assert cli("validate -f fabric -f intents -o json")["warnings"] == []
    (fabric,) = cli("ecn -f fabric -o json")["fabrics"]
    assert [check["outcome"] for check in fabric["checks"]] == ["Settles"] * 9
    assert "Swings: the senders need more marks" in cli("ecn -f fabric --incast 64")

    tenants.write_text(
        tenants.read_text()
        .replace("alphaLog2: 1", "alphaLog2: -8")
        .replace("16us, max: 64us", "96us, max: 9ms")
    )
    (warning,) = cli("validate -f fabric -o json")["warnings"]
    assert "large-messages: at 8-to-1 incast" in warning
    assert "before DCQCN's 8 flows settle at" in warning
