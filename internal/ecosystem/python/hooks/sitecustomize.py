"""Makes pytest and unittest report to tenon, whichever script or command starts them."""
import os
import sys

HOOKS: str = os.path.dirname(os.path.abspath(__file__))


class ImportWatcher:
    """Finds no module, but sees when a runner is about to be loaded."""

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        if "TENON_RESULTS" not in os.environ:
            return
        if name == "_pytest.config":
            plugins = os.environ.get("PYTEST_PLUGINS")
            os.environ["PYTEST_PLUGINS"] = plugins + ",tenon_pytest" if plugins else "tenon_pytest"
        elif name == "unittest.main":
            # The unittest package imports this after its cases and suites.
            import tenon_unittest

            tenon_unittest.watch_suites()


def load_hidden_namesake() -> None:
    """Loads the sitecustomize that Python would have found without this one."""
    own = sys.modules.pop(__name__)
    places = [at for at, folder in enumerate(sys.path) if os.path.abspath(folder) == HOOKS]
    for at in reversed(places):
        del sys.path[at]
    try:
        __import__(__name__)
    except ImportError:
        sys.modules[__name__] = own
    finally:
        sys.path.append(HOOKS)


load_hidden_namesake()
if os.environ.get("TENON_COMPILED") and "TENON_RESULTS" in os.environ and sys.version_info >= (3, 8):
    import tenon_compiled

    tenon_compiled.serve_imports()
if "TENON_MUTANT" in os.environ or "TENON_PROBES" in os.environ:
    import tenon_mutants

    tenon_mutants.install()
if "TENON_RESULTS" in os.environ:
    sys.meta_path.insert(0, ImportWatcher())
    # Last on the path, so a project that is not installed still finds itself.
    sys.path.extend(p for p in (os.getcwd(), os.path.abspath("src")) if os.path.isdir(p) and p not in sys.path)
