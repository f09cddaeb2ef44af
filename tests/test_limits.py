"""Input past a limit is refused by a command whose memory and processor time are capped."""

import io
import resource
import struct
import zlib

import layouts
import pytest
from commands import VSEG, run
from PIL import Image

from videosegmenter import errors


def capped(*args):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (2 * 2**30,) * 2)
        resource.setrlimit(resource.RLIMIT_CPU, (30, 30))

    return run(*VSEG, *args, status=2, preexec_fn=cap)


@pytest.mark.parametrize(("key", "limit"), [("data.clip_length", 64), ("data.crop", 4096)])
def test_a_huge_clip(toy, tmp_path, key, limit):
    output = capped("fit", "-c", "toy/videosegmenter", "--data.root", toy, "--out", tmp_path, f"--{key}", 10**9)
    assert f"{key}: Input should be less than or equal to {limit}" in output


@pytest.mark.parametrize("side", [9000, 60_000])
def test_a_huge_picture(toy_runs, tmp_path, side):
    file = io.BytesIO()
    Image.new("RGB", (1, 1)).save(file, "PNG")
    header = b"IHDR" + struct.pack(">II", side, side) + file.getvalue()[24:29]
    content = file.getvalue()[:12] + header + struct.pack(">I", zlib.crc32(header)) + file.getvalue()[33:]
    (tmp_path / "huge.png").write_bytes(content)
    output = capped("predict", toy_runs / "frame", tmp_path / "huge.png", "--masks", tmp_path / "masks")
    assert "over the limit of 67,108,864 pixels" in output


def test_too_many_classes(tmp_path):
    root = layouts.folder(tmp_path)
    (root / "classes.yaml").write_text(f"classes: {[f'c{number}' for number in range(20_000)]}")
    assert "List 2 to 255 classes" in capped("score", "--dataset", "folder", "--data.root", root, "--predictions", root)


@pytest.mark.parametrize("extra", ["onnx", "slurm"])
def test_a_missing_extra_names_its_command(vseg, toy, toy_runs, tmp_path, monkeypatch, extra):
    monkeypatch.setattr(errors, "find_spec", lambda _: None)
    commands = {
        "onnx": ("export", toy_runs / "frame", "--out", tmp_path / "model.onnx"),
        "slurm": ("ablate", "toy", "--data.root", toy, "--out", tmp_path, "--cluster", "slurm"),
    }
    result = vseg(*commands[extra])
    assert (result.status, f"pip install 'videosegmenter[{extra}]'" in result.err) == (2, True)
