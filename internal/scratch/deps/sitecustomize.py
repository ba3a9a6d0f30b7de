"""Written by tenon: makes editable installs of this project load the code in its copy."""


def _redirect(originals, copy):
    import os
    import sys

    def below(path, folder):
        return path == folder or path.startswith(folder + os.sep)

    # An environment or an interpreter that lies inside the project is not the project's code.
    prefixes = [os.path.realpath(p) for p in (sys.prefix, sys.base_prefix)]
    stay = [copy] + [p for p in prefixes if any(below(p, o) and p != o for o in originals)]

    def moved(value, depth=0):
        if isinstance(value, str) and os.path.isabs(value):
            real = os.path.realpath(value)
            for original in originals:
                if below(real, original) and not any(below(real, folder) for folder in stay):
                    return copy + real[len(original):]
        elif isinstance(value, list) and depth < 3:
            value[:] = [moved(item, depth + 1) for item in value]
        elif isinstance(value, dict) and depth < 3:
            value.update({key: moved(item, depth + 1) for key, item in value.items()})
        return value

    def move_tables(holder):
        for name, table in list(getattr(holder, "__dict__", {}).items()):
            if isinstance(table, (dict, list)) and not name.startswith("__"):
                moved(table)

    here = os.path.dirname(os.path.abspath(__file__))
    sys.path[:] = [moved(entry) for entry in sys.path if entry != here]
    for name, module in list(sys.modules.items()):
        if "editable" in name:
            move_tables(module)
    for finder in sys.meta_path:
        if "editable" in (getattr(finder, "__module__", None) or ""):
            move_tables(finder)

    # This file hides the system's own sitecustomize, which still has to run.
    this = sys.modules.pop(__name__)
    try:
        __import__(__name__)
    except ImportError as error:
        if getattr(error, "name", __name__) != __name__:
            raise
    finally:
        sys.modules.setdefault(__name__, this)

