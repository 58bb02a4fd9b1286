"""Write the single-label `vaers` notes of docs/e2mc.md: python benchmarks/vaers_stream.py DATA vaers.csv

Each training record goes under the rarest of its labels that are among the 40 commonest.
"""

import sys
from collections import Counter
from pathlib import Path

import polars as pl

LABELS = 40

if __name__ == "__main__":
    data, output = map(Path, sys.argv[1:])
    records = pl.read_csv(data / "vaers/train.csv", infer_schema=False).drop_nulls(["text", "label"])
    counts = Counter(label for cell in records["label"] for label in cell.split("|"))
    common = {label for label, _ in counts.most_common(LABELS)}
    rows = [
        (text, min(labels, key=lambda label: (counts[label], label)))
        for text, cell in zip(records["text"], records["label"], strict=True)
        if (labels := common.intersection(cell.split("|")))
    ]
    pl.DataFrame(rows, ["text", "label"], orient="row").write_csv(output)
