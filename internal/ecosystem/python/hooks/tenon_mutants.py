"""Supports the probes and the switch that tenon writes into a copy's code, and runs tests on request."""
from __future__ import annotations

import os
import sys
from typing import Callable

# A probe that fires this often stops asking which test is running, and counts for all.
HIT_LIMIT = 20000
SPOIL_DEPTH = 4
POLL_SECONDS = 0.0005


def install() -> None:
    sys.tenon_mutant = int(os.environ.get("TENON_MUTANT", "0"))
    if "TENON_PROBES" in os.environ:
        sys.tenon_reach = probe(os.environ["TENON_PROBES"])


def probe(log: str) -> Callable[[int], None]:
    # Tests patch and fake these.
    variable, open_file, write, close = os.environ.get, os.open, os.write, os.close
    hits: dict[int, int] = {}
    latest: dict[int, str] = {}

    def reach(number: int) -> None:
        count = hits[number] = hits.get(number, 0) + 1
        if count > HIT_LIMIT:
            return
        test = "*" if count == HIT_LIMIT else variable("PYTEST_CURRENT_TEST") or variable("TENON_TEST") or ""
        if latest.get(number) == test:
            return
        latest[number] = test
        unit, _, name = test.partition("::")
        # What a fixture runs may serve later tests too.
        name = name[:-len(" (call)")] if name.endswith(" (call)") else ""
        try:
            fd = open_file(log, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o644)
        except OSError:
            return
        write(fd, ("%d\t%s\t%s\n" % (number, unit, name)).encode(errors="replace"))
        close(fd)

    return reach


def changed(value: object, depth: int = 0) -> object:
    """Returns a value of the same shape in which each number, text and truth value differs."""
    if isinstance(value, bool):
        return not value
    if type(value) in (int, float):
        return value + 1
    if type(value) is str:
        return value + "x"
    if depth < SPOIL_DEPTH and type(value) in (list, tuple):
        return type(value)(changed(item, depth + 1) for item in value)
    if depth < SPOIL_DEPTH and type(value) is dict:
        return {key: changed(item, depth + 1) for key, item in value.items()}
    if depth < SPOIL_DEPTH and hasattr(type(value), "__dataclass_fields__") and hasattr(value, "__dict__"):
        import copy

        value = copy.copy(value)
        vars(value).update(changed(vars(value), depth))
    return value


def reordered(value: object) -> object:
    return value[::-1] if type(value) is list else value


def can_serve() -> bool:
    return "TENON_SERVE" in os.environ and hasattr(os, "fork")


def serve(report, run: Callable[[dict], None]) -> None:
    """Runs each request in a fork of this process, which has loaded the tests and run none. It never returns."""
    import gc
    import json
    import time

    folder = os.environ.pop("TENON_SERVE")
    gc.freeze()
    served = 0
    while True:
        open(os.path.join(folder, "done-%d" % served), "w").close()
        served += 1
        name = os.path.join(folder, "request-%d" % served)
        while not os.path.exists(name):
            time.sleep(POLL_SECONDS)
        with open(name, encoding="utf-8") as f:
            request = json.load(f)
        child = os.fork()
        if child == 0:
            try:
                sys.tenon_mutant = request["mutant"]
                os.environ["TENON_MUTANT"] = str(request["mutant"])
                report.start_over(request["tests"])
                run(request)
            finally:
                os._exit(0)
        os.waitpid(child, 0)
