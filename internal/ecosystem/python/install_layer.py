"""Run by the user's Python: lays a new virtual environment over that Python's packages and scripts.

What is then installed into the new one comes first on the path, and the user's own stay as they are.
"""
import os
import subprocess
import sys
import sysconfig


def layer(venv: str) -> None:
    scripts = os.path.join(venv, "Scripts" if os.name == "nt" else "bin")
    python = os.path.join(scripts, "python")
    site = subprocess.check_output([python, "-c", "import sysconfig; print(sysconfig.get_path('purelib'))"], universal_newlines=True).strip()
    folders = [entry for entry in sys.path if entry.endswith("-packages")]
    with open(os.path.join(site, "zz_users_packages.pth"), "w") as file:
        # pip's isolated builds must not find the user's older build tools.
        file.write("import os, site; 'pip-build-env' in os.environ.get('PYTHONPATH', '') or list(map(site.addsitedir, %r))\n" % folders)
    users = sysconfig.get_path("scripts")
    for name in os.listdir(users) if os.path.isdir(users) else ():
        adopt(os.path.join(users, name), os.path.join(scripts, name), python)


def adopt(source: str, target: str, python: str) -> None:
    """Copies a Python script, so that it starts the new environment, and links any other program."""
    if os.path.lexists(target) or not os.path.isfile(source) or os.path.basename(source).startswith(("python", "pip")):
        return
    with open(source, "rb") as file:
        first = file.readline(4096)
        is_script = first.startswith(b"#!") and b"python" in first + file.read(512)
    if not is_script:
        os.symlink(source, target)
        return
    with open(target, "w") as file:
        file.write("#!/bin/sh\nexec %s %s \"$@\"\n" % (quote(python), quote(source)))
    os.chmod(target, 0o755)


def quote(text: str) -> str:
    return "'" + text.replace("'", "'\"'\"'") + "'"


layer(sys.argv[1])
