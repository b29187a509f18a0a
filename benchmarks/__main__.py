"""Usage: python -m benchmarks DATA [NAME ...]. Prints Markdown tables."""

import argparse
from importlib import import_module
from pathlib import Path

from threadpoolctl import threadpool_limits

NAMES = (
    *("colors", "confidence", "skin", "ablation", "paper", "targets", "regions", "video"),
    *("skin_pools", "teacher"),
    *("teaching", "speed", "kernels", "batch", "measuring", "interfaces", "studio"),
)

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("data", type=Path, help="the folder that holds skin/, targets/ and the rest")
parser.add_argument("names", nargs="*", help=f"any of {', '.join(NAMES)}; all by default")
arguments = parser.parse_args()
if unknown := set(arguments.names) - set(NAMES):
    parser.error(f"there is no benchmark {', '.join(unknown)}")

for name in arguments.names or NAMES:
    module = import_module(f"benchmarks.{name}")
    with threadpool_limits(1):
        module.run(arguments.data.resolve())
