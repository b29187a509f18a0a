"""Finds the skin in a public-domain photo of NASA's, which comes with scikit-image."""

from pathlib import Path

from PIL import Image
from skimage import data

import chromaseg

print("The first run compiles kernels for this machine, which takes some seconds.")
result = chromaseg.segment(data.astronaut())
print(result)

folder = Path("out")
folder.mkdir(exist_ok=True)
Image.fromarray(result.overlay()).save(folder / "overlay.png")
chromaseg.explain(result).save(folder / "explanation.png")
print(f"Look at {folder / 'overlay.png'} and {folder / 'explanation.png'}.")
