"""`explain` over gNMI, on the twins of `lab twin`."""

from railwright.topology.platforms import INTENTS

LOADS = INTENTS / "loads"


def test_each_job_is_told_of_its_own_trouble(cli, serve):
    serve("-f", "intents", "--load", str(LOADS / "storm-and-dead-uplink.yaml"))
    text = cli("explain slurm-4133 -f lab --seconds 2", status=1)
    assert "PauseStorm at rail-1 Ethernet20 (node-5" in text
    document = cli("explain slurm-4127 -f lab --seconds 1 -o json", status=1)
    found = [(each["cause"], each["switch"], each["port"]) for each in document["findings"]]
    assert found == [("UplinkDown", "rail-0", "Ethernet496")]


def test_the_healthy_example_has_no_cause(cli, serve):
    serve("-f", "intents", "--load", str(LOADS / "healthy.yaml"))
    for job in ("slurm-4127", "slurm-4133"):
        assert cli(f"explain {job} -f lab --seconds 1 -o json")["findings"] == []


def test_saved_configurations_show_what_is_in_force_and_prove_no_health(cli):
    cli("render -f fabric -f intents --out saved")
    text = cli("explain slurm-4127 -f fabric -f intents --current saved")
    assert "Host ports: 4 ports on rail-0, rail-1" in text
    assert "Inconclusive" in text
