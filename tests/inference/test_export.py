import json
import re
import sys
from pathlib import Path

import numpy as np
import onnx
import pytest
from clips import write_clip
from tiny import tiny_checkpoint

import videosegmenter
from videosegmenter.data.toy import episode
from videosegmenter.inference.graph import Step

PAGE = Path(__file__).parents[2] / "docs" / "prediction.md"


def example(containing):
    (code,) = [c for c in re.findall(r"```python\n(.*?)```", PAGE.read_text("utf-8"), re.DOTALL) if containing in c]
    return code


@pytest.fixture
def frames(tmp_path, monkeypatch):
    """Ten frames of a pan, stored without loss where the documentation's examples look for a video."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "demo" / "data").mkdir(parents=True)
    ((scene, _),) = episode(np.random.default_rng(0), 1)
    frames = [scene[:48, left : left + 60].copy() for left in range(0, 20, 2)]
    write_clip("demo/data/sample.mp4", frames, codec="libx264rgb", pix_fmt="rgb24", options={"crf": "0"})
    return frames


def test_the_documented_loop_gives_the_masks_of_the_stream(vseg, any_checkpoint, frames, tmp_path):
    result = vseg("export", any_checkpoint, "--out", "model.onnx", "--size", "600x480")
    assert result.status == 0, result.err
    assert sorted(path.name for path in tmp_path.iterdir()) == ["demo", "model.onnx"]
    loop, model = {}, videosegmenter.load(any_checkpoint, "cpu")
    exec(example("onnxruntime"), loop)
    assert loop["class_names"] == model.class_names
    assert bool(loop["state"]) == bool(model.network.memory)
    stream = model.stream()
    expected = list(map(stream, frames))
    assert stream.history == 9, "the stream saw a cut, which the graph does not look for"
    assert (np.stack(loop["masks"]) == expected).mean() > 0.999


def test_the_file_stands_alone_and_describes_itself(vseg, tmp_path):
    checkpoint = tiny_checkpoint(stride=None)
    checkpoint.spec.class_names[1] = '道路 "a", b'
    checkpoint.write(tmp_path / "model.ckpt")
    result = vseg("export", tmp_path, "--out", tmp_path / "model.onnx", "--short-side", 27)
    assert "frame [27, 48, 3]" in result.out
    onnx.checker.check_model(tmp_path / "model.onnx")
    metadata = {item.key: json.loads(item.value) for item in onnx.load(tmp_path / "model.onnx").metadata_props}
    assert metadata["class_names"] == checkpoint.spec.class_names
    assert metadata["mean"] == metadata["std"] == [0.5] * 3
    assert b"graph.py" not in (tmp_path / "model.onnx").read_bytes()


def test_a_graph_that_differs_from_pytorch_is_not_written(vseg, tmp_path, monkeypatch):
    monkeypatch.setattr(Step, "_merge", lambda self, windows: 1.1 * windows[0])
    tiny_checkpoint(stride=None).write(tmp_path / "model.ckpt")
    result = vseg("export", tmp_path, "--out", tmp_path / "model.onnx")
    assert result.status == 2
    assert "differ from PyTorch's" in result.err
    assert [path.name for path in tmp_path.iterdir()] == ["model.ckpt"]


@pytest.mark.parametrize(
    ("args", "reason"),
    [
        ("--out model.ckpt", "ends in .onnx"),
        ("--out a.onnx --size 720p", "such as 1280x720"),
        ("--out a.onnx --short-side 2", "at least 8"),
        ("--out a.onnx --short-side 90000", "Lower --size or --short-side"),
        ("--out a.onnx", "pip install 'videosegmenter[onnx]'"),
    ],
)
def test_mistakes_and_a_missing_extra_name_the_remedy(vseg, tmp_path, monkeypatch, args, reason):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(sys.modules, "onnxscript", None)
    tiny_checkpoint().write(tmp_path / "model.ckpt")
    result = vseg("export", ".", *args.split())
    assert result.status == 2
    assert reason in result.err


def test_the_documented_python_example_runs(frames, tmp_path):
    tiny_checkpoint().write(tmp_path / "demo" / "runs" / "video" / "model.ckpt")
    names = {}
    exec(example("VideoReader"), names)
    np.testing.assert_array_equal(names["mask"], names["model"].segment(frames[-1]))
