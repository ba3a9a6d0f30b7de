"""Reports each test of a unittest suite to tenon, whichever runner runs it: unittest's, Django's or a project's own."""
from __future__ import annotations

import os
import re
import sys
import traceback
import unittest

import tenon_mutants
from tenon_report import Report

TOP = os.getcwd()


def module_file(name: str) -> str:
    file = getattr(sys.modules.get(name), "__file__", None)
    if file:
        return os.path.join(TOP, file)
    for folder in sys.path:
        stem = os.path.join(TOP, folder, *name.split("."))
        for file in (stem + ".py", os.path.join(stem, "__init__.py")):
            if os.path.isfile(file):
                return file
    return ""


def is_stand_in(test: unittest.TestCase) -> bool:
    """Reports whether the loader made this test up for a module that it could not import."""
    return type(test).__module__ == "unittest.loader"


def identify(test: unittest.TestCase) -> tuple[str, str]:
    if is_stand_in(test):
        return module_file(test._testMethodName), "(whole file)"
    if not isinstance(test, unittest.TestCase):
        # A failed fixture, described as "setUpClass (module.Class)".
        owner = re.sub(r".*\((.*)\).*", r"\1", test.id())
        return module_file(owner) or module_file(owner.rpartition(".")[0]), test.id()
    module = type(test).__module__
    if module == "doctest":
        return test._dt_test.filename or "", test.id()
    name = test.id()
    return module_file(module), name[len(module) + 1:] if name.startswith(module + ".") else name


class Listener:
    """Hears what a TestResult is told."""

    def __init__(self, report: Report) -> None:
        self.report = report
        self.failed = set()

    def record(self, test: unittest.TestCase, status: str, output: str = "") -> None:
        if isinstance(test, unittest.case._SubTest):
            test = test.test_case
        unit, name = identify(test)
        if status == "failed" and (is_stand_in(test) or not isinstance(test, unittest.TestCase)):
            self.report.write(unit=unit, status="broken", output=output)
        elif test.id() not in self.failed and not (status == "running" and is_stand_in(test)):
            method = getattr(type(test), getattr(test, "_testMethodName", ""), None)
            code = getattr(getattr(method, "__wrapped__", method), "__code__", None)
            file, line = (os.path.join(TOP, code.co_filename), code.co_firstlineno) if code else (unit, 0)
            self.report.write(id=test.id(), unit=unit, name=name, file=file, line=line, status=status, output=output)
        if status == "failed":
            self.failed.add(test.id())

    def startTest(self, test: unittest.TestCase) -> None:
        if "TENON_PROBES" in os.environ:
            os.environ["TENON_TEST"] = "%s::%s (call)" % identify(test)
        self.record(test, "running")

    def stopTest(self, test: unittest.TestCase) -> None:
        if "TENON_PROBES" in os.environ:
            os.environ["TENON_TEST"] = "*"

    def addSuccess(self, test: unittest.TestCase) -> None:
        self.record(test, "passed")

    def addError(self, test: unittest.TestCase, error: tuple) -> None:
        lines = traceback.format_exception(*error)
        self.record(test, "failed", "".join(l for l in lines if os.path.dirname(unittest.__file__) not in l.split("\n")[0]))

    addFailure = addError

    def addSubTest(self, test: unittest.TestCase, subtest: unittest.TestCase, error: tuple | None) -> None:
        if error is not None:
            self.addError(test, error)

    def addSkip(self, test: unittest.TestCase, reason: str) -> None:
        self.record(test, "skipped", str(reason))

    def addExpectedFailure(self, test: unittest.TestCase, error: tuple) -> None:
        self.record(test, "skipped", "expected to fail")

    def addUnexpectedSuccess(self, test: unittest.TestCase) -> None:
        self.record(test, "failed", "passed, but is marked as expected to fail")


def listen(result: unittest.TestResult, listener: Listener) -> None:
    def both(name: str) -> None:
        ours, theirs = getattr(listener, name), getattr(result, name)

        def call(*args: object) -> object:
            ours(*args)
            return theirs(*args)

        setattr(result, name, call)

    for name in dir(listener):
        if name.startswith(("add", "start", "stop")) and hasattr(result, name):
            both(name)


def prune(suite: unittest.TestSuite, report: Report) -> None:
    kept = []
    for test in suite._tests:
        if hasattr(test, "_tests"):
            prune(test, report)
            kept.append(test)
            continue
        unit, name = identify(test)
        if report.wants(unit, None if is_stand_in(test) else name):
            kept.append(test)
    suite._tests = kept


def reverse(suite: unittest.TestSuite) -> None:
    suite._tests.reverse()
    for test in suite._tests:
        if hasattr(test, "_tests"):
            reverse(test)


def watch_suites() -> None:
    """Makes each outermost suite report. Those that run inside it, or inside pytest, are the tests' own."""
    suites = unittest.suite.BaseTestSuite
    original = suites.__call__
    listener = None

    def call(suite: unittest.TestSuite, result: unittest.TestResult, *args: object, **kwargs: object) -> object:
        nonlocal listener
        listener = listener or Listener(Report())
        if not listener.report.active:
            return original(suite, result, *args, **kwargs)
        if hasattr(suite, "subsuites"):
            # Django's parallel workers cannot hand back a failure without tblib, nor say which test killed them.
            suite = unittest.TestSuite(suite.subsuites)
        if listener.report.selection is not None:
            prune(suite, listener.report)
        result.failfast = False
        listen(result, listener)
        suites.__call__ = original

        def run(request: dict) -> None:
            prune(suite, listener.report)
            if request["reordered"]:
                reverse(suite)
            result.failfast = request["stops_early"]
            original(suite, result, *args, **kwargs)

        try:
            if tenon_mutants.can_serve():
                tenon_mutants.serve(listener.report, run)
            return original(suite, result, *args, **kwargs)
        finally:
            suites.__call__ = call

    suites.__call__ = call
