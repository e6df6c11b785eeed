"""JUnit XML: a test for each stored case and each property, and one for the whole run."""

import re
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from refcart.conformance.results.verification import TROUBLES, Tested, Verification
from refcart.render.text import safe
from refcart.render.verification import findings, wording


def junit_xml(result: Verification) -> str:
    suite = Element("testsuite", name=f"refcart verify {wording.title(result)}")
    properties = SubElement(suite, "properties")
    facts = {"implementation": wording.title(result), **result.versions}
    for name, value in {**facts, "seed": result.seed, "verdict": result.verdict}.items():
        SubElement(properties, "property", name=name, value=str(value))
    suite.extend(_test_case(test, result) for test in result.tests)
    run = SubElement(suite, "testcase", classname="refcart", name="run")
    if result.stopped or not result.checked:
        SubElement(run, "error", message=result.stopped or "Nothing was checked.")
    elif result.withheld:
        SubElement(run, "failure", message=safe(" ".join(result.withheld)))
    lines = [*wording.discovery_lines(result), *wording.notices(result)]
    lines += [*wording.closing_lines(result), wording.conclusion(result)]
    SubElement(run, "system-out").text = "\n".join(lines)
    tags = {"tests": "testcase", "failures": "*/failure", "errors": "*/error"}
    totals = {name: str(len(suite.findall(tag))) for name, tag in tags.items()}
    suite.attrib.update(totals, skipped=str(len(suite.findall("*/skipped"))))
    suites = Element("testsuites", totals)
    suites.append(suite)
    ElementTree.indent(suites)
    text = ElementTree.tostring(suites, encoding="utf-8", xml_declaration=True).decode()
    return re.sub("[\ufffe\uffff]", "\ufffd", text) + "\n"  # XML has no way to write these two.


def _test_case(test: Tested, result: Verification) -> Element:
    case = Element("testcase", classname=f"refcart.{test.source}", name=safe(test.name))
    showing = (g for g in result.findings if test.name in (*g.cases, *g.properties))
    if groups := [group for group in showing if group.name in test.failures]:
        tag = "error" if all(group.status in TROUBLES for group in groups) else "failure"
        failure = SubElement(case, tag, message=safe(", ".join(test.failures)))
        failure.text = "\n\n".join(map(findings.in_full, groups))
    elif why := wording.why_not_passed(test):
        SubElement(case, "skipped", message=why)
    SubElement(case, "system-out").text = wording.counts_text(test.counts)
    return case
