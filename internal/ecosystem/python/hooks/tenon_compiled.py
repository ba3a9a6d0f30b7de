"""Saves compiling the same file again in each run.

Python's own bytecode will not do: it goes by a file's size and time, which two trees can share. An entry here holds the source that it was
compiled from, and is used only for those very bytes.
"""
from __future__ import annotations

# Tests patch and fake the modules that these come from.
from _imp import source_hash
from _io import FileIO
from _thread import _count as other_threads
from marshal import dumps, loads
from os import environ, getpid, path, replace, stat

import sys

FOLDER = environ["TENON_COMPILED"]
MAY_ADD = "TENON_ADDS_COMPILED" in environ
# Files in these have another path in the next run.
PASSING_FOLDERS = tuple(path.join(folder, "") for folder in (path.dirname(__file__), environ.get("TMPDIR")) if folder)
INTERPRETER = repr((sys.version, sys.flags.optimize, sorted(sys._xoptions.items()), environ.get("PYTHONNODEBUGRANGES")))


def read(file: str) -> bytes:
    with FileIO(file) as f:
        return f.readall()


def compiled(file: str, source: bytes, compiler: object, compile_now):
    """Returns the kept code of a file, or else what compile_now gives."""
    __tracebackhide__ = True
    key = dumps((INTERPRETER, compiler, file, source), 2)
    entry = FOLDER + "/" + source_hash(0, key).hex()
    try:
        kept_key, code = loads(read(entry))
        if kept_key == key:
            return code
    except (OSError, EOFError, TypeError, ValueError):
        pass  # There is no entry, or a crash cut it short.
    # Catching warnings is not safe beside other threads.
    if not MAY_ADD or file.startswith(PASSING_FOLDERS) or other_threads():
        return compile_now()
    import warnings

    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        code = compile_now()
    if caught:
        return compile_now()  # A warning can fail a test, so each run has to get it.
    keep(entry, dumps((key, code)))
    return code


def keep(entry: str, content: bytes) -> None:
    unfinished = "%s.%d" % (entry, getpid())
    try:
        with FileIO(unfinished, "w") as f:
            f.write(content)
        replace(unfinished, entry)
    except OSError:
        pass  # It costs only time.


def serve_imports() -> None:
    """Stands in for the compiler wherever a plain import finds no bytecode."""
    if MAY_ADD:
        import warnings  # noqa: F401 (importing it later would come back here)
    from importlib.machinery import SourceFileLoader

    original = SourceFileLoader.source_to_code

    def source_to_code(self, data, path, *more, **options):
        __tracebackhide__ = True
        if type(self) is not SourceFileLoader or type(data) is not bytes or type(path) is not str or options:
            return original(self, data, path, *more, **options)
        return compiled(path, data, more, lambda: original(self, data, path, *more))

    SourceFileLoader.source_to_code = source_to_code


def serve_pytest() -> None:
    """Does the same for the files whose asserts pytest rewrites, unless something has patched how it does that."""
    from _pytest.assertion import rewrite

    original = getattr(rewrite, "_rewrite_test", None)
    if original is None or original.__code__.co_varnames[:2] != ("fn", "config"):
        return

    def parts() -> list:
        return [rewrite.rewrite_asserts, rewrite.AssertionRewriter, *filter(callable, vars(rewrite.AssertionRewriter).values())]

    version = source_hash(0, read(rewrite.__file__))

    def rewrite_test(fn, config):
        __tracebackhide__ = True
        if any(getattr(part, "__module__", None) != rewrite.__name__ for part in [original, *parts()]):
            return original(fn, config)
        compiler = (version, bool(config and config.getini("enable_assertion_pass_hook")))
        return stat(fn), compiled(str(fn), read(str(fn)), compiler, lambda: original(fn, config)[1])

    rewrite._rewrite_test = rewrite_test
