"""Stands in for "python -m unittest", or runs a test script, and reports each test to tenon."""
import os
import re
import runpy
import sys
import traceback
import unittest

from tenon_report import Report

report = Report()
TOP = os.getcwd()


def module_file(name):
    file = getattr(sys.modules.get(name), "__file__", None)
    if file:
        return os.path.join(TOP, file)
    for folder in sys.path:
        stem = os.path.join(TOP, folder, *name.split("."))
        for file in (stem + ".py", os.path.join(stem, "__init__.py")):
            if os.path.isfile(file):
                return file
    return ""


def is_stand_in(test):
    """Reports whether the loader made this test up for a module that it could not import."""
    return type(test).__module__ == "unittest.loader"


def identify(test):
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
    """Hears what a TextTestResult is told."""

    def __init__(self):
        self.failed = set()

    def record(self, test, status, output=""):
        test = getattr(test, "test_case", test)
        unit, name = identify(test)
        if status == "failed" and (is_stand_in(test) or not isinstance(test, unittest.TestCase)):
            report.write(unit=unit, status="broken", output=output)
        elif test.id() not in self.failed and not (status == "running" and is_stand_in(test)):
            method = getattr(type(test), getattr(test, "_testMethodName", ""), None)
            code = getattr(getattr(method, "__wrapped__", method), "__code__", None)
            file, line = (os.path.join(TOP, code.co_filename), code.co_firstlineno) if code else (unit, 0)
            report.write(id=test.id(), unit=unit, name=name, file=file, line=line, status=status, output=output)
        if status == "failed":
            self.failed.add(test.id())

    def startTest(self, test):
        self.record(test, "running")

    def addSuccess(self, test):
        self.record(test, "passed")

    def addError(self, test, error):
        lines = traceback.format_exception(*error)
        self.record(test, "failed", "".join(l for l in lines if os.path.dirname(unittest.__file__) not in l.split("\n")[0]))

    addFailure = addError

    def addSubTest(self, test, subtest, error):
        if error is not None:
            self.addError(test, error)

    def addSkip(self, test, reason):
        self.record(test, "skipped", str(reason))

    def addExpectedFailure(self, test, error):
        self.record(test, "skipped", "expected to fail")

    def addUnexpectedSuccess(self, test):
        self.record(test, "failed", "passed, but is marked as expected to fail")


def listen(result):
    listener = Listener()

    def both(ours, theirs):
        def call(*args):
            ours(*args)
            return theirs(*args)
        return call

    for name in dir(listener):
        if name.startswith(("add", "start")):
            setattr(result, name, both(getattr(listener, name), getattr(result, name)))
    return result


def prune(suite):
    kept = []
    for test in suite._tests:
        if hasattr(test, "_tests"):
            prune(test)
            kept.append(test)
            continue
        unit, name = identify(test)
        if report.wants(unit, None if is_stand_in(test) else name):
            kept.append(test)
    suite._tests = kept


def watch_runner():
    original = unittest.TextTestRunner.run

    def run(runner, suite):
        # Runners that the tests themselves make are left alone.
        unittest.TextTestRunner.run = original
        make = runner._makeResult
        runner._makeResult = lambda: listen(make())
        runner.failfast = False
        if report.selection is not None and hasattr(suite, "_tests"):
            prune(suite)
        try:
            return original(runner, suite)
        finally:
            unittest.TextTestRunner.run = run

    unittest.TextTestRunner.run = run


if __name__ == "__main__":
    if report.active:
        watch_runner()
    if sys.argv[1:2] == ["--tenon-script"]:
        del sys.argv[:2]
        sys.path[0] = os.path.dirname(os.path.abspath(sys.argv[0]))
        runpy.run_path(sys.argv[0], run_name="__main__")
    else:
        sys.argv[0] = "python -m unittest"
        unittest.main(module=None)
