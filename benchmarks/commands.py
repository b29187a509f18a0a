"""Runs the command in a process of its own, and measures it."""

import os
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

import av
import numpy as np

# Linux starts a child's peak memory at its parent's, so the child reads its own from /proc.
_MEASURED = """
import atexit, pathlib, re, sys
status = pathlib.Path("/proc/self/status")
atexit.register(lambda: print(re.search(r"VmHWM:\\s*(\\d+)", status.read_text())[1]))
import chromaseg.__main__
"""


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def command(*words: object, **environment: str) -> Cost:
    start = time.perf_counter()
    output = subprocess.run(
        [sys.executable, "-c", _MEASURED, *map(str, words)],
        env=os.environ | environment, capture_output=True, text=True, check=True,
    ).stdout  # fmt: skip
    return Cost(time.perf_counter() - start, int(output.split()[-1]) / 1024)


def write_h264(path: Path, frames: list[np.ndarray]) -> Path:
    with av.open(path, "w") as container:
        height, width, _ = frames[0].shape
        stream = container.add_stream(
            "libx264", 30, {"preset": "veryfast"}, width=width, height=height
        )
        for rgb in frames:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(rgb)))
        container.mux(stream.encode())
    return path
