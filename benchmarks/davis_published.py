"""Compare J, F and T with the DAVIS toolkit's published values. Usage: python benchmarks/davis_published.py ORACLE."""

import json
import sys
from pathlib import Path

import numpy as np

from videosegmenter.data.index import load_index
from videosegmenter.inference.score import score


def main(root: Path) -> None:
    """Print the largest differences, for OSVOS's masks and for the ground truth."""
    published = json.loads((root / "published.json").read_bytes())
    for method, folder in {"osvos": "Results/osvos", "ground_truth": "Annotations/480p"}.items():
        theirs = published[method]
        ours = score(load_index("davis2016", root, "val", videos=list(theirs)), root / folder)
        for measure in sorted({"J", "F"} & next(iter(theirs.values())).keys()):
            frames = [ours.arrays[measure.lower()][ours.arrays["video"] == name][1:-1] for name in theirs]
            errors = np.concatenate(frames) - np.concatenate([each[measure]["per_frame"] for each in theirs.values()])
            print(f"{method}: {measure} of {len(errors)} frames differs by at most {abs(errors).max():.1e}")
        errors = [ours.metrics["sequences"][name]["t_mean"] / 100 - each["T"]["mean"] for name, each in theirs.items()]
        print(f"{method}: T of {len(errors)} sequences differs by at most {np.abs(errors).max():.4f}")
        print(f"{method}: t_mean {ours.metrics['t_mean']:.2f}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
