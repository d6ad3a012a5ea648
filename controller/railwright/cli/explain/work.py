"""`explain`: gathers evidence about a job, and diagnoses it."""

from railwright.cli.explain import ExplainCommand, output
from railwright.cli.explain.evidence import EvidenceReader, job_to_diagnose, saved_evidence
from railwright.cli.shared.output import print_json, progress
from railwright.common.errors import UserError
from railwright.diagnose.diagnosis import diagnose
from railwright.executor.fabric_reads import connections_to


async def run(command: ExplainCommand) -> bool:
    current, seconds = command.current, command.seconds
    inputs = await command.source.load_fabrics()
    job = job_to_diagnose(inputs, command.job, command.fabric)
    if current:
        evidence = saved_evidence(job, current)
    else:
        connections = connections_to(job.topology, inputs)
        evidence = await EvidenceReader(job, connections, seconds).evidence()
    with progress("Diagnosing"):
        diagnosis = diagnose(job, evidence)
    if evidence.failures and not (evidence.readings or diagnosis.findings):
        gaps = output.last_few(diagnosis.gaps)
        raise UserError("\n".join([f"No switch of {job.key} was read.", *gaps]))
    if command.as_json:
        print_json(output.document(job, evidence, diagnosis, None if current else seconds))
    else:
        output.show(job, evidence, diagnosis, seconds)
    return not diagnosis.findings
