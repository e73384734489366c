"""The manifests and the docs must say what the code does."""

import json
import re
import tomllib

import pytest
import typer
import yaml
from grafana_foundation_sdk.cog.encoder import JSONEncoder
from grafana_foundation_sdk.cog.plugins import register_default_plugins
from grafana_foundation_sdk.models.dashboard import Dashboard

from codegen.files import CHART, ROOT, generated_files
from resource_policy import __version__
from resource_policy.api import names
from resource_policy.cli.app import app
from resource_policy.controller.telemetry.catalog import CATALOG
from resource_policy.core.model.catalogue import Check
from tests.commands import cli

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]


def read(path):
    return (ROOT / path).read_text()


@pytest.mark.parametrize("path", generated_files())
def test_generated_files_are_current(path):
    assert read(path) == generated_files()[path], "run `make generate`"


def test_grafanas_sdk_reads_the_dashboard_back_unchanged():
    register_default_plugins()
    shipped = json.loads(read("manifests/monitoring/grafana/dashboard.json"))
    assert json.loads(JSONEncoder().encode(Dashboard.from_json(shipped))) == shipped
    panels = [panel for panel in shipped["panels"] if panel["type"] != "row"]
    assert all(
        panel["description"] and panel["fieldConfig"]["defaults"]["unit"] for panel in panels
    )
    assert all(panel["gridPos"]["x"] + panel["gridPos"]["w"] <= 24 for panel in panels)


def test_the_metrics_page_lists_the_catalog():
    rows = re.findall(r"^\| `(\w+)` \| (\w+) \|(.*?)\|", read("docs/metrics.md"), re.MULTILINE)
    documented = {
        name: (kind, tuple(re.findall(r"`(\w+)`", labels))) for name, kind, labels in rows
    }
    assert documented.pop("scheduling_wait_seconds") == ("histogram", ())
    assert documented == {name: (metric.type, metric.labels) for name, metric in CATALOG.items()}


def test_every_alert_has_a_runbook_entry():
    (group,) = yaml.safe_load(read("manifests/monitoring/prometheus/alerts.yaml"))["groups"]
    assert re.findall(r"^### (\w+)", read("docs/monitoring.md"), re.MULTILINE) == [
        rule["alert"] for rule in group["rules"]
    ]


def test_every_flag_and_variable_is_documented():
    manual = "".join(read(page) for page in PAGES if page.parent.name == "docs")
    code = {
        word for span in re.findall(r"`([^`\n]+)`", manual) for word in re.findall(r"[\w-]+", span)
    }
    for command in typer.main.get_command(app).commands.values():
        for option in (param for param in command.params if param.opts[0].startswith("-")):
            assert code.intersection(option.opts), option.opts
            assert not option.envvar or option.envvar in code
            assert option.envvar or command.name != "run"


def test_the_manual_has_each_finding_of_the_catalogue_with_its_severity_and_no_other():
    listed = set()
    for page in ("findings", "diagnosing", "upgrades", "policy", "quotas", "sizing"):
        for table in re.findall(r"(?:^\|.*\n)+", read(f"docs/{page}.md"), re.MULTILINE):
            head, _, *rows = (line.split("|")[1:3] for line in table.splitlines())
            severity = {"Error": "error", "Warning": "warning"}.get(head[0].strip())
            if severity or head[0].strip() == "Finding":
                listed |= {
                    (name, severity or second.strip())
                    for first, second in rows
                    for name in re.findall(r"`(.+?)`", first)
                }
    assert listed == {(check, check.severity) for check in Check}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere_and_example_policies_are_valid(page):
    text = page.read_text()
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)", text):
        file = page.parent / target if target else page
        assert file.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", file.read_text(), re.MULTILINE)
            slugs = {re.sub(r"[^\w -]", "", h).replace(" ", "-").lower() for h in headings}
            assert anchor in slugs, (target, anchor)
    for example in re.findall(r"```yaml\n(apiVersion: resourcepolicy.*?)```", text, re.DOTALL):
        assert cli("check", "-", stdin=example).code == 0


def test_one_version_everywhere():
    (image,) = yaml.safe_load(read("manifests/kustomization.yaml"))["images"]
    assert (
        tomllib.loads(read("pyproject.toml"))["project"]["version"]
        == image["newTag"]
        == __version__
    )
    assert f"{names.OPERATOR}:{__version__}" in read("README.md")
    chart = yaml.safe_load(read(f"{CHART}/Chart.yaml"))
    assert chart["version"] == chart["appVersion"] == __version__
