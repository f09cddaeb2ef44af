"""Time `vseg score` against `cityscapesscripts` and `vos-benchmark`: whole commands, on the same files and cores.

Usage: python benchmarks/scoring.py DAVIS_ORACLE [--cores N]. Linux only, since it pins the cores.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

TESTS = Path(__file__).resolve().parents[1] / "tests"
STUFF, THINGS = [0, 7, 8, 11, 12, 13, 17, 19, 20, 21, 22, 23], [24, 25, 26, 27, 28, 31, 32, 33]
DRAWN, COPIES, INSTANCES = 25, 20, 20  # 500 frames, as in val

CITYSCAPES = """
import json, pathlib, sys
sys.path.insert(0, sys.argv[1])
from oracles import cityscapes_scores
print(json.dumps(cityscapes_scores(pathlib.Path(sys.argv[2]), sys.argv[3])))
"""
VOS = """
import json, sys
from vos_benchmark.benchmark import benchmark
_, j, f, _ = benchmark([sys.argv[1]], [sys.argv[2]], num_processes=int(sys.argv[3]), verbose=False)
print(json.dumps({"j_mean": j[0], "f_mean": f[0]}))
"""


def save(path: Path, array: np.ndarray) -> None:
    """Write a PNG."""
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(array).save(path)


def write_cityscapes(root: Path) -> None:
    """Write 2048x1024 labels of curved regions and elliptical instances, and predictions that are a little off."""
    rng = np.random.default_rng(0)
    for number in range(DRAWN):
        field = cv2.resize(rng.random((4, 8), np.float32), (2048, 1024), interpolation=cv2.INTER_CUBIC)
        instances = rng.permutation(STUFF).astype(np.uint16)[(field.clip(0, 0.99) * len(STUFF)).astype(np.uint8)]
        for instance in range(INSTANCES):
            centre, axes = rng.integers((2048, 1024)).tolist(), rng.integers(10, 100, 2).tolist()
            cv2.ellipse(instances, centre, axes, 0, 0, 360, int(rng.choice(THINGS)) * 1000 + instance, -1)
        ids, stem = np.where(instances > 1000, instances // 1000, instances).astype(np.uint8), f"a_{number:06d}_000019"
        save(root / f"gtFine/val/a/{stem}_gtFine_labelIds.png", ids)
        save(root / f"gtFine/val/a/{stem}_gtFine_instanceIds.png", instances)
        save(root / f"results/{stem}.png", np.roll(np.maximum(ids, 7), 6, axis=(0, 1)))
    for path in list(root.rglob("*.png")):
        for copy in range(1, COPIES):
            shutil.copy(path, path.with_name(path.name.replace("_000019", f"_{100 * copy + 19:06d}")))


def write_davis(root: Path, oracle: Path) -> None:
    """Copy OSVOS's masks and their truth. vos-benchmark needs the object to have the same value in both."""
    for path in (oracle / "Results" / "osvos").glob("*/*.png"):
        name = Path(path.parent.name, path.name)
        save(root / "results" / name, np.array(Image.open(path).convert("L")))
        save(root / "Annotations/480p" / name, np.array(Image.open(oracle / "Annotations/480p" / name).convert("L")))


def timed(*args: object) -> tuple[dict[str, float], float, float]:
    """Run Python; return the JSON that it prints, its CPU seconds with its children's, and its wall seconds."""
    before, started = os.times(), time.perf_counter()
    out = subprocess.run([sys.executable, *map(str, args)], check=True, capture_output=True).stdout
    after = os.times()
    cpu = after.children_user + after.children_system - before.children_user - before.children_system
    return json.loads(out), cpu, time.perf_counter() - started


def compare(name: str, theirs: list[object], ours: dict[str, list[object]]) -> None:
    """Print the times of the reference and of each of our commands, after checking that the scores agree."""
    expected, their_cpu, their_wall = timed("-c", *theirs)
    print(f"{name:44}{their_cpu:6.1f} s CPU{their_wall:6.1f} s wall")
    for title, args in ours.items():
        scores, cpu, wall = timed("-m", "videosegmenter", "score", "--json", *args)
        for key, value in expected.items():
            assert isinstance(value, dict) or abs(scores[key] - value) < 1e-6, (key, scores[key], value)
        print(f"  {title:42}{cpu:6.1f} s CPU{wall:6.1f} s wall   {their_cpu / cpu:.1f}x, {their_wall / wall:.1f}x")


def main() -> None:
    """Write the files, and time each command once."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("oracle", type=Path, help="a folder with DAVIS's Annotations/480p and Results/osvos")
    parser.add_argument("--cores", type=int, default=1)
    options = parser.parse_args()
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[-options.cores :])
    with tempfile.TemporaryDirectory() as name:
        city, davis = Path(name, "city"), Path(name, "davis")
        write_cityscapes(city)
        write_davis(davis, options.oracle)
        where = ["--dataset", "cityscapes", "--data.root", city, "--predictions", city / "results"]
        compare("cityscapesscripts", [CITYSCAPES, TESTS, city, city / "results"], {"vseg score": where})
        where = ["--dataset", "davis2016", "--data.root", davis, "--predictions", davis / "results"]
        compare(
            "vos-benchmark (J, F)",
            [VOS, davis / "Annotations/480p", davis / "results", options.cores],
            {"vseg score --skip t,mvc (J, F, mIoU)": [*where, "--skip", "t,mvc"], "vseg score (also mVC and T)": where},
        )


if __name__ == "__main__":
    main()
