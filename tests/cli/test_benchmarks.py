import json
from pathlib import Path

from typer.testing import CliRunner

from railwright.cli.main import app
from tests.diagnose.benchmarks.logs import nccl

NODES = ("node-0", "node-1")


def test_a_log_as_windows_saves_it_is_read_from_a_file_or_a_pipe(cli):
    content = nccl(33.25).replace("\n", "\r\n").encode("utf-8-sig") + b"caf\xe9\r\n"
    Path("log").write_bytes(content)
    document = cli("check-benchmark log -o json")
    assert (document["ok"], document["peakGBps"]) == (True, 33.25)
    assert "comparison" not in document
    piped = CliRunner().invoke(app, ["check-benchmark", "-", "-o", "json"], input=content)
    assert json.loads(piped.stdout) == document


def test_a_failed_run_and_a_file_that_is_no_log_exit_1_with_no_peak(cli):
    Path("log").write_text(nccl() + "n1: Test NCCL failure common.cu:1 '[red]\a'\n")
    document = cli("check-benchmark log -o json", status=1)
    assert (document["ok"], document["errors"][0]["line"]) == (False, 27)
    assert "peak" not in json.dumps(document)
    assert r"'[red]\x07'" in cli("check-benchmark log", status=1)
    assert "has no bandwidth table" in cli("check-benchmark fabric/fabric.yaml", status=1)
    assert "absent: cannot be read" in cli("check-benchmark absent", status=1)


def test_with_a_job_it_names_the_likelier_cause(cli):
    Path("log").write_text(nccl(20.0, NODES, test="alltoall", checked=False))
    line = "check-benchmark log -f fabric -f intents"
    assert "--job vision/slurm-4127, speech/slurm-4133" in cli(line, status=1)
    assert "Name it with --collective" in cli(f"{line} --job slurm-4127")
    line += " --job slurm-4127 --collective all-to-all"
    assert "Slower than predicted. A host is the likelier cause." in cli(line)
    document = cli(f"{line} -o json")
    assert document["comparison"] == document["runs"][0]["comparison"]
    assert (document["job"], document["comparison"]["measuredGBps"]) == ("vision/slurm-4127", 20)
    cli("check-benchmark log --job slurm-4127", status=2)


def test_one_rank_gives_no_figure_and_blames_nothing(cli):
    Path("log").write_text("".join(nccl(hosts=(node,), per_host=1) for node in NODES))
    assert "no bus bandwidth" in cli("check-benchmark log")
    document = cli("check-benchmark log -f fabric -f intents --job slurm-4127 -o json")
    assert (document["ok"], document["peakGBps"]) == (True, None)
    assert document["comparison"]["verdict"] == "NotComparable"
    assert "MPI=1" in document["comparison"]["nextSteps"][0]


def test_runs_whose_rows_cannot_be_told_apart_are_not_judged(cli):
    lines = zip(nccl(20.0, NODES).splitlines(), nccl(45.0, NODES).splitlines(), strict=True)
    Path("log").write_text("".join(f"{one}\n{other}\n" for one, other in lines))
    document = cli("check-benchmark log -f fabric -f intents --job slurm-4127 -o json")
    assert (document["peakGBps"], document["comparison"]["verdict"]) == (45, "NotComparable")
