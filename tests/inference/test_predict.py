import shutil
import signal
from fractions import Fraction

import av
import numpy as np
import pytest
from clips import SAMPLES, decode, needs_samples, number_in, picture, write_clip
from PIL import Image
from tiny import tiny_checkpoint

import videosegmenter
from videosegmenter.inference.stream import Stream


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    path = tmp_path_factory.mktemp("run") / "model.ckpt"
    tiny_checkpoint(short_side=32, stride=None).write(path)
    return path


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def masks_in(folder):
    return [np.asarray(Image.open(path)) for path in sorted(folder.iterdir())]


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


FORMS = {
    "odd": {"size": (853, 479), "pix_fmt": "yuv444p"},
    "variable": {"milliseconds": [0, 10, 250, 283, 1400]},
    "late-start": {"milliseconds": [500, 540, 580, 620, 660]},
    "ntsc": {"rate": Fraction(30000, 1001)},
    "10-bit": {"pix_fmt": "yuv420p10le"},
    "grey": {"pix_fmt": "gray"},
    "one-frame": {"frames": 1},
    "16x16": {"size": (16, 16)},
    "4k": {"size": (3840, 2160), "frames": 2, "options": {"preset": "ultrafast"}},
    **{f"turned-{angle}": {"rotation": angle} for angle in (90, 180, 270)},
}


@pytest.mark.parametrize("form", FORMS)
def test_each_frame_comes_out_once_upright_and_on_time(vseg, run, tmp_path, form):
    settings = {"frames": 5, "size": (64, 48)} | FORMS[form]
    source, (width, height) = write_clip(tmp_path / "in.mp4", **settings), settings["size"]
    assert vseg("predict", run, source, "--out", "out.mp4", "--masks", "masks", "--opacity", 0).status == 0
    images, times = decode("out.mp4")
    assert [number_in(image) for image in images] == list(range(settings["frames"]))
    assert times == decode(source)[1]
    assert images[0].shape == (height + height % 2, width + width % 2, 3)
    assert [mask.shape for mask in masks_in(tmp_path / "masks")] == [(height, width)] * settings["frames"]


@needs_samples
@pytest.mark.parametrize(
    ("name", "frames", "size"),
    [
        ("solidWhiteRight.mp4", 221, (960, 540)),
        ("iphone_rotated.mov", 66, (320, 568)),
        ("no_duration.webm", 74, (1280, 720)),
    ],
)
def test_real_videos_keep_their_frames_times_and_sound(vseg, run, name, frames, size):
    assert f"Wrote {frames} frames" in vseg("predict", run, SAMPLES / name, "--out", "out.mp4").out
    with av.open("out.mp4") as ours, av.open(str(SAMPLES / name)) as theirs:
        stamps = [sorted(p.pts * p.time_base for p in file.demux(video=0) if p.size) for file in (ours, theirs)]
        assert stamps[0] == stamps[1]
        assert (ours.streams.video[0].codec_context.width, ours.streams.video[0].codec_context.height) == size
        assert ours.streams.audio[0].duration * ours.streams.audio[0].time_base == pytest.approx(
            stamps[1][-1], abs=0.15
        )


def test_the_command_the_stream_and_evaluate_agree(vseg, any_checkpoint, toy, tmp_path):
    data = tmp_path / "data" / "processed" / "val"
    (data / "rgb").mkdir(parents=True)
    for path in sorted((toy / "processed" / "val" / "rgb").iterdir())[:6]:
        shutil.copy(path, data / "rgb")
    frames = [np.asarray(Image.open(path)) for path in sorted((data / "rgb").iterdir())]
    lossless = write_clip(tmp_path / "in.mkv", frames, codec="ffv1", pix_fmt="bgr0")
    expected = list(map(videosegmenter.load(any_checkpoint).stream(), frames))
    assert len(np.unique(expected)) > 1

    for source, masks in ((lossless, tmp_path / "masks"), (data / "rgb", data / "masks")):
        assert vseg("predict", any_checkpoint, source, "--masks", masks).status == 0
        np.testing.assert_array_equal(masks_in(masks), expected)
    scores = vseg("evaluate", any_checkpoint, "--data.root", tmp_path / "data", "--json").json()  # against those masks
    assert (scores["frames"], scores["pixel_accuracy"]) == (6, 100)


@pytest.mark.parametrize(
    ("args", "options"), [(["--short-side", 64], {"short_side": 64}), (["--multi-scale"], {"multi_scale": True})]
)
def test_options_reach_the_stream(vseg, run, tmp_path, args, options):
    Image.fromarray(picture(5)).save("photo.png")
    vseg("predict", run, "photo.png", "--masks", "masks", *args)
    model, (mask,) = videosegmenter.load(run), masks_in(tmp_path / "masks")
    np.testing.assert_array_equal(mask, model.stream(**options)(picture(5)))
    assert (mask != model.segment(picture(5))).any()


def test_a_photo_is_turned_by_its_exif_and_gets_a_picture_and_a_palette_mask(vseg, run):
    exif = Image.Exif()
    exif[0x0112] = 6  # shown a quarter turn clockwise
    Image.fromarray(np.rot90(picture(9))).save("été.jpg", exif=exif)
    assert vseg("predict", run, "été.jpg", "--opacity", 0).status == 0
    assert number_in(np.asarray(Image.open("été-segmented.png"))) == 9
    vseg("predict", run, "été.jpg", "--masks", "masks")
    mask = Image.open("masks/été.png")
    np.testing.assert_array_equal(mask.convert("RGB"), videosegmenter.load(run).palette[np.asarray(mask)])


def test_a_folder_plays_in_natural_order_at_the_given_rate(vseg, run, tmp_path):
    (tmp_path / "shot").mkdir()
    (tmp_path / "shot" / "notes.txt").touch()
    for number in (1, 2, 10):
        Image.fromarray(picture(number)).save(f"shot/frame{number}.png")
    vseg("predict", run, "shot", "--fps", 12.5, "--opacity", 0)
    images, times = decode("shot-segmented.mp4")
    assert ([number_in(image) for image in images], times) == ([1, 2, 10], [0, 0.08, 0.16])


def test_two_runs_stand_side_by_side(vseg, run, tmp_path):
    tiny_checkpoint(decoder="mask").write(tmp_path / "other.ckpt")
    Image.fromarray(picture(5)).save("photo.png")
    vseg("predict", run, "photo.png", "--compare", "other.ckpt", "--out", "both.png", "--opacity", 1)
    left, right = (model.palette[model.segment(picture(5))] for model in map(videosegmenter.load, (run, "other.ckpt")))
    assert (left != right).any()
    np.testing.assert_array_equal(Image.open("both.png"), np.hstack([left, right]))


@pytest.mark.parametrize(
    ("args", "reason"),
    [
        ("in.mp4 --out in.mp4 --overwrite", "is the input"),
        ("in.mp4 --out link.mp4 --overwrite", "is the input"),
        ("in.mp4 --out old.mp4", "already exists"),
        ("in.mp4 --out out.webm", "ends in one of: .mp4"),
        ("in.mp4 --out out.png", "ends in one of: .mp4"),
        ("in.mp4 --masks old", "already holds masks"),
        ("in.mp4 --masks photos --overwrite", "holds a.png, which `vseg predict` did not write"),
        ("in.mp4 --masks old.mp4 --overwrite", "is a file"),
        ("old --masks old --overwrite", "holds the input"),
        ("photos/a.png --masks photos --overwrite", "holds the input"),
        ("photos/a.png --masks new --out new/a.png", "mixed with the masks"),
        ("absent.mp4 --masks old --overwrite", "absent.mp4 does not exist"),
        ("text.mp4 --masks old --overwrite", "text.mp4 is not a video"),
        ("text.png --masks old --overwrite", "text.png is not a readable image"),
        ("empty", "empty holds no images"),
        ("in.mp4 --compare text.mp4", "text.mp4 is not a videosegmenter checkpoint"),
        ("in.mp4 --opacity 2", "--opacity"),
        ("in.mp4 --fps 0", "--fps"),
        ("in.mp4 --short-side 0", "at least 8 pixels"),
    ],
)
def test_a_mistake_gets_one_line_and_changes_nothing(vseg, run, tmp_path, args, reason):
    (tmp_path / "link.mp4").symlink_to(write_clip(tmp_path / "in.mp4", 2))
    for name in ("photos", "empty"):
        (tmp_path / name).mkdir()
    for name in ("text.mp4", "text.png"):
        (tmp_path / name).write_text("Not found")
    Image.fromarray(picture(0)).save("photos/a.png")
    vseg("predict", run, "in.mp4", "--out", "old.mp4", "--masks", "old")
    before = contents(tmp_path)
    result = vseg("predict", run, *args.split())
    assert (result.status, result.err.count("\n")) == (2, 1)
    assert reason in result.err
    assert contents(tmp_path) == before


def test_overwriting_leaves_none_of_the_old_masks(vseg, run, tmp_path):
    for frames in (5, 2):
        source = write_clip(tmp_path / "in.mp4", frames)
        assert vseg("predict", run, source, "--out", "out.mp4", "--masks", "masks", "--overwrite").status == 0
        assert len(masks_in(tmp_path / "masks")) == len(decode("out.mp4")[0]) == frames


def test_a_broken_video_keeps_the_frames_before_the_break(vseg, run, tmp_path):
    source = write_clip(tmp_path / "in.mp4", 60, audio="aac", container_options={"movflags": "faststart"})
    source.write_bytes(source.read_bytes()[: source.stat().st_size // 2])
    result = vseg("predict", run, source, "--out", "out.mp4", "--masks", "masks", "--opacity", 0)
    numbers = [number_in(image) for image in decode("out.mp4")[0]]
    assert result.status == 2
    assert 5 < len(numbers) < 60
    assert numbers == list(range(len(masks_in(tmp_path / "masks"))))
    assert f"in.mp4 breaks off after {len(numbers)} frames" in result.err


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interruption_keeps_the_frames_done(vseg, run, tmp_path, monkeypatch, number):
    segment = Stream.__call__

    def interrupt_at_the_eighth(stream, frame):
        if number_in(frame) == 7:
            signal.raise_signal(number)
        return segment(stream, frame)

    monkeypatch.setattr(Stream, "__call__", interrupt_at_the_eighth)
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's background job ignores it
    result = vseg("predict", run, write_clip(tmp_path / "in.mp4", 30), "--out", "out.mp4", "--masks", "masks")
    signal.signal(signal.SIGINT, previous)
    assert result.status == 130
    assert "first 7 frames" in result.err
    assert len(decode("out.mp4")[0]) == len(masks_in(tmp_path / "masks")) == 7


def test_a_full_disk_leaves_the_old_video_and_no_debris(vseg, run, tmp_path):
    resource = pytest.importorskip("resource")
    noise = list(np.random.default_rng(0).integers(0, 256, (40, 128, 128, 3), np.uint8))
    write_clip(tmp_path / "in.mp4", noise, options={"preset": "ultrafast"})
    write_clip(tmp_path / "out.mp4", 2)
    before, limits = contents(tmp_path), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, limits[1]))
    try:
        result = vseg("predict", run, "in.mp4", "--out", "out.mp4", "--overwrite")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert result.status == 1
    assert "Free some space" in result.err
    assert contents(tmp_path) == before
