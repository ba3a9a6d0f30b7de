"""A pytest plugin that reports each test to tenon as it begins and ends."""
import os
import sys

import pytest

import tenon_mutants
from tenon_report import Report

report = Report()
_others = [p for p in os.environ.pop("PYTEST_PLUGINS", "").split(",") if p and p != __name__]
if _others:
    os.environ["PYTEST_PLUGINS"] = ",".join(_others)
if "tenon_compiled" in sys.modules:
    sys.modules["tenon_compiled"].serve_pytest()

OVERRIDES = {
    "maxfail": 0,
    "continue_on_collection_errors": True,
    "stepwise": False,
    "update_snapshots": False,
    "snapshot_update": False,
    "force_regen": False,
    "regen_all": False,
}
# Workers would be started anew for each request, and a long traceback takes more time than most tests.
SERVING = {"dist": "no", "tx": [], "numprocesses": 0, "tbstyle": "native", "showlocals": False}


@pytest.hookimpl(tryfirst=True)
def pytest_configure(config):
    if not report.active:
        return
    for name, value in OVERRIDES.items():
        if hasattr(config.option, name):
            setattr(config.option, name, value)
    if tenon_mutants.can_serve():
        for name, value in SERVING.items():
            if hasattr(config.option, name):
                setattr(config.option, name, value)
    coverage = config.pluginmanager.get_plugin("_cov")
    if coverage and report.selection is not None:
        coverage.options.cov_fail_under = 0
    config.pluginmanager.register(Reporter(str(getattr(config, "rootpath", None) or config.rootdir)))


def _ignored(path):
    if path.endswith(".py") and os.path.basename(path) != "__init__.py" and not report.wants(path):
        return True
    return None


if int(pytest.__version__.split(".")[0]) >= 7:
    def pytest_ignore_collect(collection_path):
        return _ignored(str(collection_path))


class Reporter:
    def __init__(self, root):
        self.root = root
        self.status = {}
        self.files = {}

    def split(self, nodeid):
        file, _, name = nodeid.partition("::")
        return self.files.get(nodeid) or os.path.join(self.root, file), name or os.path.basename(file)

    def record(self, nodeid, location, status, output=""):
        unit, name = self.split(nodeid)
        self.status[nodeid] = status
        file, line = os.path.join(self.root, location[0]), (location[1] or 0) + 1
        report.write(id=nodeid, unit=unit, name=name, file=file, line=line, status=status, output=output)

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items):
        for item in items:
            self.files[item.nodeid] = str(getattr(item, "path", None) or item.fspath)
        items[:] = [item for item in items if report.wants(*self.split(item.nodeid))]

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session):
        if tenon_mutants.can_serve():
            tenon_mutants.serve(report, lambda request: self.run(session, request))

    def run(self, session, request: dict) -> None:
        items = [item for item in session.items if report.wants(*self.split(item.nodeid))]
        if request["reordered"]:
            items.reverse()
        for item, following in zip(items, items[1:] + [None]):
            item.config.hook.pytest_runtest_protocol(item=item, nextitem=following)
            if request["stops_early"] and self.status.get(item.nodeid) == "failed":
                # This ends the fixtures, some of which hold what outlives a process.
                session._setupstate.teardown_exact(None)
                break

    def pytest_collectreport(self, report):
        _collected(self.split(report.nodeid)[0], report)

    def pytest_runtest_logstart(self, nodeid, location):
        self.record(nodeid, location, "running")

    def pytest_runtest_logreport(self, report):
        if self.status.get(report.nodeid) == "failed":
            return
        if report.failed:
            self.record(report.nodeid, report.location, "failed", report.longreprtext)
        elif hasattr(report, "wasxfail"):
            self.record(report.nodeid, report.location, "skipped", "expected to fail " + report.wasxfail)
        elif report.skipped:
            self.record(report.nodeid, report.location, "skipped", _reason(report))
        elif report.passed and report.when == "call":
            self.record(report.nodeid, report.location, "passed")


def _collected(unit, outcome):
    if outcome.failed:
        report.write(unit=unit, status="broken", output=outcome.longreprtext)
    elif outcome.skipped:
        report.write(id=unit, unit=unit, name="(whole file)", status="skipped", output=_reason(outcome))


def _reason(outcome):
    return outcome.longrepr[2] if isinstance(outcome.longrepr, tuple) else outcome.longreprtext
