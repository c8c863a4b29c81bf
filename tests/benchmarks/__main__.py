"""Time whole fits beside plain PyTorch. Run it alone: python -m tests.benchmarks --out FILE.csv."""

import argparse
import platform
import sys
from pathlib import Path

import pandas as pd
import torch

from tests.benchmarks.cases import CASES
from tests.benchmarks.timing import measure

TOLERANCE = 0.1  # The most by which the two held-out errors may differ, as a share.


def hardware(device):
    if device == "cuda":
        return torch.cuda.get_device_name()
    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    names = [line.split(":")[1].strip() for line in lines if line.startswith("model name")]
    return f"{names[0] if names else platform.processor()}, {torch.get_num_threads()} cores"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--cases", nargs="+", choices=list(CASES), default=list(CASES))
    parser.add_argument("--models", type=int, help="16 on a CPU and 256 on a GPU by default")
    parser.add_argument("--rounds", type=int, default=1, help="the fewest rounds of each case")
    given = parser.parse_args()
    if given.device == "cuda" and not torch.cuda.is_available():
        parser.error("no CUDA device is available")
    torch.optim.Adam([torch.zeros(1, device=given.device)])
    models = given.models or (16 if given.device == "cpu" else 256)
    runs = [(case, given.device, count) for count in (models, 1) for case in given.cases]
    rows = [row for run in runs for row in measure(*run, given.rounds)]
    versions = f"Python {platform.python_version()}, torch {torch.__version__}"
    table = pd.DataFrame(rows).assign(hardware=hardware(given.device), versions=versions)
    table.to_csv(given.out, index=False)
    print(table.drop(columns=["hardware", "versions"]).to_string(index=False))
    stacks = table[table["models"] > 1]
    apart = stacks[(stacks["vcore_error"] / stacks["peer_error"] - 1).abs() > TOLERANCE]
    if len(apart):
        sys.exit(f"Held-out errors differ by over {TOLERANCE:.0%} in: {set(apart['case'])}")


if __name__ == "__main__":
    main()
