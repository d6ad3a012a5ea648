"""Prints a generated reference page: `python docs/tools/generate.py commands`."""

import json
import re
import sys
from pathlib import Path

import typer
import yaml
from prometheus_client.metrics import MetricWrapperBase

from railwright.api.base import API_VERSION
from railwright.api.crds import schema_of
from railwright.api.kinds import KINDS
from railwright.cli.main import app
from railwright.counters.attribution import RULE_KINDS
from railwright.lab.conformance.suite import ASSUMPTIONS
from railwright.operator.metrics import Metrics
from railwright.telemetry.collector import MOST_JOBS, MOST_PORTS

DEPLOY = Path(__file__).resolve().parents[2] / "deploy"


def table(headings, rows):
    def line(cells):
        return "| " + " | ".join(" ".join(c.split()).replace("|", r"\|") for c in cells) + " |"

    return "\n".join([line(headings), "|---" * len(headings) + "|", *map(line, rows)])


def code(values):
    return ", ".join(f"`{value}`" for value in values)


def resources():
    yield "# Resources"
    yield (
        f"Every kind has `apiVersion: {API_VERSION}`. The same YAML works with `kubectl apply` and "
        "with `railwright -f`. [The example fabric](../../intents/example) shows them together."
    )
    for name, kind in KINDS.items():
        schema = schema_of(kind)
        scope = "Namespaced" if kind.namespaced else "Cluster-scoped"
        yield f"## {name}"
        yield f"{schema['description']}\n{scope}; short name `{kind.short_name}`."
        parts = ("spec", "status")
        rows = [row for part in parts for row in field_rows(part, schema["properties"][part])]
        yield table(["Field", "Type", "Default", "Meaning"], rows)


def field_rows(prefix, schema):
    for name, field in schema.get("properties", {}).items():
        path = f"{prefix}.{name}"
        default = code([json.dumps(field["default"])]) if field.get("default", []) != [] else ""
        default = "required" if name in schema.get("required", ()) else default
        yield [f"`{path}`", field_type(field), default, field.get("description", "")]
        if name != "conditions":
            yield from field_rows(path + "[]" * ("items" in field), field.get("items", field))


def field_type(field):
    if "items" in field:
        return f"list of {field_type(field['items'])}"
    if "enum" in field:
        return code(dict.fromkeys(field["enum"]))
    if field.get("type") == "integer" and field.get("maximum", 2**31) < 2**31:
        return f"{field['minimum']} to {field['maximum']}"
    return str(field.get("type", "integer or string"))


def commands():
    yield "# Commands"
    yield (
        "This page has the text of `--help`. `kubectl railwright` has the same commands, and reads "
        "the cluster unless you give `-f`."
    )
    root = typer.main.get_command(app)
    leaves = [*leaf_contexts(root.context_class(root, info_name="railwright"))]
    rows = ([link_to(each.command_path), each.command.help.split("\n\n")[0]] for each in leaves)
    yield table(["Command", "Purpose"], rows)
    for context in leaves:
        command = context.command
        yield f"## {context.command_path}"
        yield command.help
        usage = " ".join([context.command_path, *command.collect_usage_pieces(context)])
        yield f"```text\n{usage}\n```"
        if records := [*filter(None, (each.get_help_record(context) for each in command.params))]:
            rows = ([f"`{name}`", meaning] for name, meaning in records)
            yield table(["Argument or option", "Meaning"], rows)


def leaf_contexts(context):
    group = context.command
    for name in group.list_commands(context):
        command = group.get_command(context, name)
        child = command.context_class(command, parent=context, info_name=name)
        yield from leaf_contexts(child) if hasattr(command, "commands") else [child]


def link_to(heading):
    return f"[`{heading.partition(' ')[2]}`](#{heading.replace(' ', '-')})"


def assumptions():
    yield "# Assumptions about SONiC"
    yield "[`railwright lab test`](../how-to/test-a-switch.md) checks each of these on a switch."
    rows = ([f"`{each.name}`", each.claim, each.dependents] for each in ASSUMPTIONS)
    yield table(["Assumption", "Claim", "What depends on it"], rows)


def chart_values():
    yield "# Chart values"
    yield "These are the Helm chart's values, with their defaults. Helm rejects an unknown value."
    yield f"```yaml\n{(DEPLOY / 'chart/values.yaml').read_text()}```"


def metrics():
    yield "# Metrics and alerts"
    yield (
        "Every metric has the label `fabric`. Only the fabric's leader exports its gauges. "
        "With sharding, each plane's leader exports its own, with the label `plane`."
    )
    exported = Metrics()
    yield "## The operator"
    # The client has no public way to list a metric's labels before it has a sample.
    stored = (each for each in vars(exported).values() if isinstance(each, MetricWrapperBase))
    labelled = [(each, each) for each in exported.collect()]
    labelled += [(each.collect()[0], each) for each in stored]
    rows = ([*metric_row(family), code(metric._labelnames[1:])] for family, metric in labelled)
    yield table(["Metric", "Type", "Meaning", "Other labels"], rows)
    yield "## Switch counters"
    yield (
        "The start of a name gives its labels. `switch_` metrics have `switch`, `tenant_` metrics "
        "have `tenant`, `job_` metrics have `tenant` and `intent`, and `port_` metrics have "
        "`switch`, `port` and `peer`. Three metrics add a label: `switch_rule_packets_total` has "
        f"`rule` ({code(RULE_KINDS)}), `telemetry_switches` has `state`, and "
        "`telemetry_samples_total` has `outcome`."
    )
    yield (
        f"Only the {MOST_JOBS:,} largest jobs and the {MOST_PORTS} worst ports have series. A "
        "job's series end with the job, and a tenant's end an hour after its last job. No name "
        "that is read from a switch becomes a label."
    )
    yield table(["Metric", "Type", "Meaning"], map(metric_row, exported.telemetry.collect()))
    yield "## Alerts"
    yield "The rules are in [`deploy/monitoring/alerts.yaml`](../../deploy/monitoring/alerts.yaml)."
    groups = yaml.safe_load((DEPLOY / "monitoring/alerts.yaml").read_text())["groups"]
    rows = [alert_row(rule) for group in groups for rule in group["rules"]]
    yield table(["Alert", "Severity", "After", "Meaning"], rows)


def metric_row(family):
    name = family.name + "_total" * (family.type == "counter")
    return [f"`{name}`", family.type, family.documentation]


def alert_row(rule):
    text = " ".join(rule["annotations"].values())
    text = re.sub(r"{{ *\$(?:labels\.)?(\w+).*?}}", lambda found: found[1].upper(), text)
    return [f"`{rule['alert']}`", rule["labels"]["severity"], rule.get("for", ""), text]


PAGES = {
    "assumptions": assumptions,
    "chart-values": chart_values,
    "commands": commands,
    "metrics": metrics,
    "resources": resources,
}

if __name__ == "__main__":
    print("<!-- Written by `make generate`. Do not edit. -->", *PAGES[sys.argv[1]](), sep="\n\n")
