"""Written by tenon: makes an installed form of this project load the code in its copy.

Every Python that a check starts reads this file, Python 2 included, so its types are given in comments.
"""
import os
import sys


def _below(path, folder):
    # type: (str, str) -> bool
    return path == folder or path.startswith(folder + os.sep)


def _read(*parts):
    # type: (*str) -> str
    try:
        with open(os.path.join(*parts), "rb") as file:
            return file.read().decode("utf-8", "replace")
    except EnvironmentError:
        return ""


class _Mover(object):
    """Turns paths into one of the originals into paths into the copy."""

    def __init__(self, originals, copy):
        # type: (list[str], str) -> None
        self.originals = originals
        self.copy = copy
        # An environment or an interpreter that lies inside the project is not the project's code.
        prefixes = [os.path.realpath(p) for p in (sys.prefix, getattr(sys, "base_prefix", sys.prefix))]
        self.stay = [copy] + [p for p in prefixes if any(_below(p, o) and p != o for o in originals)]

    def moved(self, value, depth=0):
        # type: (object, int) -> object
        if isinstance(value, str) and os.path.isabs(value):
            real = os.path.realpath(value)
            for original in self.originals:
                if _below(real, original) and "-packages" not in real and not any(_below(real, f) for f in self.stay):
                    return self.copy + real[len(original):]
        elif isinstance(value, list) and depth < 3:
            value[:] = [self.moved(item, depth + 1) for item in value]
        elif isinstance(value, dict) and depth < 3:
            value.update({key: self.moved(item, depth + 1) for key, item in value.items()})
        return value

    def move_editable_installs(self):
        # type: () -> None
        sys.path[:] = [self.moved(entry) for entry in sys.path]
        holders = [module for name, module in list(sys.modules.items()) if "editable" in name]
        holders += [finder for finder in sys.meta_path if "editable" in (getattr(finder, "__module__", None) or "")]
        for holder in holders:
            for name, table in list(getattr(holder, "__dict__", {}).items()):
                if isinstance(table, (dict, list)) and not name.startswith("__"):
                    self.moved(table)


class _Sources(object):
    """Finds in the copy the modules that a plain install took from the project."""

    def __init__(self):
        # type: () -> None
        self.places = {}  # type: dict[str, tuple[str, str]]

    def add(self, site, distribution, project):
        # type: (str, str, str) -> None
        for line in _read(site, distribution, "RECORD").splitlines():
            top = line.split(",")[0].split("/")[0]
            for folder in ("src", "lib", "python", ""):
                if top not in ("", "..") and os.path.exists(os.path.join(project, folder, top)):
                    self.places.setdefault(top[:-3] if top.endswith(".py") else top, (os.path.join(project, folder), site))

    def find_spec(self, name, path=None, target=None):
        # type: (str, object, object) -> object
        parts = name.split(".")
        if parts[0] not in self.places:
            return None
        from importlib.machinery import ExtensionFileLoader, PathFinder

        source, site = [os.path.join(folder, *parts[:-1]) for folder in self.places[parts[0]]]
        found = PathFinder.find_spec(name, [source])
        if found is not None:
            return found if found.origin else None
        # What only the build makes stays the installed one. Any other module is missing from this tree.
        built = PathFinder.find_spec(name, [site])
        if built is not None and (isinstance(built.loader, ExtensionFileLoader) or "version" in parts[-1]):
            return built
        return None


def _installed_from(site, distribution, mover):
    # type: (str, str, _Mover) -> str
    """Returns the folder of the copy that a distribution was built from, unless it is editable or another project's."""
    origin = _read(site, distribution, "direct_url.json")
    if '"dir_info"' in origin and "true" not in origin.partition('"editable"')[2][:8]:
        import json
        from urllib.parse import unquote, urlparse

        project = mover.moved(unquote(urlparse(json.loads(origin)["url"]).path))
        if _below(project, mover.copy):
            return project
    return ""


def _project_names(copy):
    # type: (str) -> dict[str, str]
    """Maps the names of the projects at and above the working folder to their folders."""
    names = {}
    folder = os.getcwd()
    while _below(folder, copy):
        section = ""
        for line in (_read(folder, "pyproject.toml") + "\n" + _read(folder, "setup.cfg")).splitlines():
            key, _, value = line.partition("=")
            if line.startswith("["):
                section = line.strip()
            elif key.strip() == "name" and section in ("[project]", "[tool.poetry]", "[metadata]"):
                names[value.strip(" \t\"'").lower().replace("-", "_").replace(".", "_")] = folder
        folder = os.path.dirname(folder)
    return names


def _load_sources_of_plain_installs(mover):
    # type: (_Mover) -> None
    sources = _Sources()
    names = _project_names(mover.copy)
    for site in sys.path:
        for entry in os.listdir(site) if site.endswith("-packages") and os.path.isdir(site) else ():
            if entry.endswith(".dist-info"):
                project = _installed_from(site, entry, mover) or names.get(entry.split("-")[0].lower().replace(".", "_"))
                if project:
                    sources.add(site, entry, project)
    if sources.places:
        sys.meta_path.insert(0, sources)


def _run_the_systems_own():
    # type: () -> None
    """This file hides another sitecustomize, which still has to run."""
    this = sys.modules.pop(__name__)
    try:
        __import__(__name__)
    except ImportError as error:
        if getattr(error, "name", __name__) != __name__:
            raise
    finally:
        sys.modules.setdefault(__name__, this)
        sys.modules["_tenon_redirect"] = this


def _redirect(originals, copy):
    # type: (list[str], str) -> None
    here = os.path.dirname(os.path.abspath(__file__))
    sys.path[:] = [entry for entry in sys.path if entry != here]
    mover = _Mover(originals, copy)
    mover.move_editable_installs()
    try:
        if sys.version_info[0] > 2:
            _load_sources_of_plain_installs(mover)
    except EnvironmentError:
        pass  # The working folder is gone, or a folder of packages cannot be listed.
    _run_the_systems_own()
