"""Sets everything up in .venv, then runs one task.

python run.py demo    segment a public-domain photo, and leave pictures in out/
python run.py test    run the tests; further words go to pytest
python run.py lint    run ruff and mypy
"""

import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")
TASKS = {
    "demo": [["examples/demo.py"]],
    "test": [["-m", "pytest", *sys.argv[2:]]],
    "lint": [["-m", "ruff", "check"], ["-m", "ruff", "format", "--check"], ["-m", "mypy"]],
}


def python(*words: str) -> None:
    if status := subprocess.call([PYTHON, *words], cwd=ROOT):
        sys.exit(status)


def install() -> None:
    wanted, installed = (ROOT / "pyproject.toml").read_bytes(), ENVIRONMENT / "installed.toml"
    if not installed.exists() or installed.read_bytes() != wanted:
        print("Installing into .venv. This takes a minute or two.", flush=True)
        venv.create(ENVIRONMENT, with_pip=True)
        python("-m", "pip", "install", "--quiet", "--editable", ".[dev]")
        installed.write_bytes(wanted)


if __name__ == "__main__":
    if len(sys.argv) < 2 or sys.argv[1] not in TASKS:
        sys.exit(__doc__)
    install()
    for command in TASKS[sys.argv[1]]:
        python(*command)
