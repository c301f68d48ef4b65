"""A pytest plugin that writes a line of JSON for each case, as soon as the case has ended."""

from __future__ import annotations

import json
import os
import sys

import pytest

# A copy of the project that was installed earlier must not be what is tested.
for root in ("src", "."):
    if os.path.isdir(root) and not os.path.exists(os.path.join(root, "__init__.py")):
        installed = [
            at for at, path in enumerate(sys.path) if path.endswith("-packages")
        ]
        sys.path.insert(min(installed, default=len(sys.path)), os.path.abspath(root))


class Recorder:
    def __init__(self, root: str, report: str) -> None:
        self.root = root
        self.report = report
        self.phases: dict[str, list[pytest.TestReport]] = {}

    def write(self, node: str, status: str, said: str = "") -> None:
        place, bracket, row = node.partition("[")
        if "::" not in place:
            place, bracket, row = node, "", ""
        file, *name = place.split("::")
        if name:
            name[-1] += bracket + row
        line = {
            "file": os.path.join(self.root, file),
            "name": name,
            "status": status,
            "said": said,
        }
        with open(self.report, "a", encoding="utf-8") as report:
            print(json.dumps(line), file=report)

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:
            self.write(report.nodeid, "broken", report.longreprtext)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self.phases.setdefault(report.nodeid, []).append(report)
        if report.when in ("setup", "call"):
            return
        phases = self.phases.pop(report.nodeid)
        failed = [phase for phase in phases if phase.failed]
        if failed:
            # A case whose fixture fails has not run.
            status = "broken" if failed[0].when == "setup" else "failed"
            self.write(report.nodeid, status, failed[0].longreprtext)
        elif any(phase.skipped or hasattr(phase, "wasxfail") for phase in phases):
            self.write(report.nodeid, "skipped")
        else:
            self.write(report.nodeid, "passed")


def pytest_configure(config: pytest.Config) -> None:
    # Only the first process writes: xdist's workers report to it, and a test may start a pytest of its own.
    report = os.environ.pop("TIDEGATE_REPORT", None)
    if report:
        root = getattr(config, "rootpath", os.getcwd())
        config.pluginmanager.register(Recorder(str(root), report))
    # A threshold for the whole suite fails any run of a few files.
    coverage = config.pluginmanager.getplugin("_cov")
    if coverage:
        coverage.options.cov_fail_under = 0
