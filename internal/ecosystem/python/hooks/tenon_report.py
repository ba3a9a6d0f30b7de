"""Writes the records that tenon reads, and knows which tests it asked for."""
from __future__ import annotations

import functools
import json
import os

LIMIT = 8000

real_path = functools.lru_cache(maxsize=None)(os.path.realpath)


class Report:
    """One process's results. It is inactive in a process that a test started."""

    def __init__(self) -> None:
        folder = os.environ.pop("TENON_RESULTS", None)
        self.active = folder is not None
        self.selection = None
        if not self.active:
            return
        self.folder = folder
        # Tests patch and fake both of these.
        self.dumps, self.send = json.dumps, os.write
        selection = os.path.join(os.path.dirname(__file__), "selection.json")
        if os.path.exists(selection):
            with open(selection, encoding="utf-8") as f:
                self.start_over(json.load(f))
        else:
            self.start_over(None)

    def start_over(self, selection: dict[str, list[str]] | None) -> None:
        """Opens this process's own records."""
        path = os.path.join(self.folder, "%d.records" % os.getpid())
        self.fd = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o644)
        if selection is not None:
            self.selection = {os.path.realpath(k): v for k, v in selection.items()}

    def write(self, output: str = "", **record: object) -> None:
        if self.active:
            self.send(self.fd, (self.dumps(dict(record, output=output[-LIMIT:])) + "\n").encode())

    def wants(self, file: str, name: str | None = None) -> bool:
        if self.selection is None:
            return True
        names = self.selection.get(real_path(file))
        return names is not None and (not names or name is None or name in names)
