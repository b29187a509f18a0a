"""The commands that the page offers to copy."""

import shlex
import subprocess
import sys
from pathlib import Path

from chromaseg.studio.project import Project


def segment_command(folder: Path, target: Path, project: Project) -> str:
    """Runs a saved target on the whole folder."""
    words = ["segment", str(folder), "-o", f"{target.stem}-results", "--target", str(target)]
    words += ["--sensitivity", repr(project.sensitivity)]
    words += ["--min-area", str(project.min_area)] if project.min_area else []
    return _joined(*words, "--coco", "--report")


def teach_command(names: list[str]) -> str:
    """Teaches from exported marks, in the folder that they were unpacked into."""
    words = ["teach", "pictures", "masks", "-o", "marks.target"]
    classes = ",".join(f"{name}={index}" for index, name in enumerate(names))
    return _joined(*words, *(["--classes", classes] if len(names) > 2 else []))


def _joined(*words: str) -> str:
    join = subprocess.list2cmdline if sys.platform == "win32" else shlex.join
    return join(["chromaseg", *words])
