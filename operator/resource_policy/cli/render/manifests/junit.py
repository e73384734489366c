"""Findings as JUnit XML, which GitLab and Jenkins show as tests."""

from collections import Counter
from collections.abc import Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from resource_policy.cli.render.results import place_words
from resource_policy.cli.render.terminal import plain
from resource_policy.commands.inputs import FailOn, fails
from resource_policy.commands.judgement import Judgement, Located
from resource_policy.core.model.catalogue import Check
from resource_policy.files.manifests.found import Manifests


def junit(judgement: Judgement, found: Manifests, fail_on: FailOn) -> bytes:
    """A test for each workload, for each warning on the input, and for each unusable input."""
    errors = found.errors
    suite = Element("testsuite", name="resource-policy")
    named = Counter[tuple[str, str]]()

    def case(group: str, name: str, file: str) -> Element:
        """A CI system keeps only one of the tests that have one name."""
        group, name = plain(group), plain(name)
        named[group, name] += 1
        if (number := named[group, name]) > 1:
            name += f" ({number})"
        return SubElement(suite, "testcase", classname=group, name=name, file=plain(file))

    def add(test: Element, findings: Sequence[Located]) -> None:
        failing = [f for f in findings if not f.known and fails([f.finding], fail_on)]
        if failing:
            first = failing[0].finding
            failure = SubElement(
                test, "failure", type=str(first.rule), message=plain(first.message)
            )
            failure.text = _lines(failing)
        if rest := [found for found in findings if found not in failing]:
            SubElement(test, "system-out").text = _lines(rest)

    for judged in judgement.workloads:
        manifest = judged.manifest
        file = judged.findings[0].spot.file if judged.findings else found.traced(manifest.spot).file
        add(
            case(
                ".".join(filter(None, (manifest.place.cluster, manifest.namespace))),
                f"{manifest.kind}/{manifest.name}",
                file,
            ),
            judged.findings,
        )
    for note in judgement.notes:
        test = case(
            str(note.finding.rule), f"{note.spot.where}: {note.finding.headline}", note.spot.file
        )
        if note.finding.rule == Check.NAMESPACE_LABELS_UNKNOWN:
            SubElement(test, "error", message=plain(note.finding.message))
        else:
            add(test, [note])
    for error in errors:
        test = case(str(Check.UNUSABLE_INPUT), f"{error.file}:{error.line}", error.file)
        SubElement(test, "error", message=plain(error.cause))
    counts = {"tests": "testcase", "failures": "*/failure", "errors": "*/error"}
    suite.attrib |= {name: str(len(suite.findall(path))) for name, path in counts.items()}
    (root := Element("testsuites", suite.attrib)).append(suite)
    indent(root)
    return bytes(tostring(root, "utf-8", xml_declaration=True)) + b"\n"


def _lines(findings: Sequence[Located]) -> str:
    return "\n".join(plain(f"{place_words(f.spot)}: {f.finding.message}") for f in findings)
