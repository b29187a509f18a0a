"""Prints the pulse in a trace of skin: python examples/pulse.py traced/objects.csv

It takes trace.csv too. This is an example, not a medical device.
"""

import csv
import sys
from collections import defaultdict
from pathlib import Path

import numpy as np
from scipy import signal

SLOWEST, FASTEST, MIN_SECONDS, MIN_RATE = 42, 200, 5, 6


def pulse(seconds: np.ndarray, colors: np.ndarray) -> float:
    """Beats a minute from mean RGB colors, by POS (Wang, den Brinker, Stuijk and de Haan, 2017)."""
    rate = (len(seconds) - 1) / np.ptp(seconds)
    even = np.linspace(seconds[0], seconds[-1], len(seconds))
    relative = [np.interp(even, seconds, channel) / channel.mean() for channel in colors.T]
    band = [SLOWEST / 60, min(FASTEST / 60, 0.45 * rate)]
    red, green, blue = signal.sosfiltfilt(
        signal.butter(3, band, "bandpass", fs=rate, output="sos"), relative
    )
    first, second = green - blue, green + blue - 2 * red  # Both ignore a change of brightness.
    wave = first + first.std() / max(second.std(), 1e-12) * second
    hertz, power = signal.periodogram(wave, rate, "hann", nfft=16 * len(wave))
    return 60 * hertz[power.argmax()]


def pulses(path: str) -> dict[str, float]:
    """The pulse of each id that was seen for long enough."""
    traces = defaultdict(list)
    with Path(path).open(newline="", encoding="utf-8") as file:
        for row in csv.DictReader(file):
            if row.get("timestamp") and row["mean_g"]:
                values = [float(row[key]) for key in ("timestamp", "mean_r", "mean_g", "mean_b")]
                traces[row.get("id", "all")].append(values)
    long = {name: np.array(x) for name, x in traces.items() if x[-1][0] - x[0][0] >= MIN_SECONDS}
    dense = {name: x for name, x in long.items() if len(x) > MIN_RATE * np.ptp(x[:, 0])}
    return {name: pulse(trace[:, 0], trace[:, 1:]) for name, trace in dense.items()}


if __name__ == "__main__":
    if len(sys.argv) != 2 or not Path(sys.argv[1]).is_file():
        sys.exit(__doc__)
    if not (rates := pulses(sys.argv[1])):
        sys.exit(f"There is no trace of {MIN_SECONDS} seconds, at over {MIN_RATE} frames a second.")
    for name, rate in rates.items():
        print(f"{name}: {rate:.1f} beats a minute")
