"""`vseg predict`."""

import argparse
import signal
from fractions import Fraction
from pathlib import Path

from videosegmenter.cli.main import command_parser
from videosegmenter.cli.paths import user_path
from videosegmenter.errors import UserError

STREAM_OPTIONS = ("fast", "short_side", "multi_scale")


def add_stream_options(parser: argparse.ArgumentParser) -> None:
    """Add the choices that `predict` and `evaluate` share."""
    add = parser.add_argument
    add("--fast", action="store_true", help="run the encoder on keyframes only")
    add("--short-side", type=int, metavar="PIXELS", help="scale frames to this, and not as in training")
    add("--multi-scale", action="store_true", help="average six scales, each with and without a flip")


def _parse(args: list[str]) -> argparse.Namespace:
    parser = command_parser("predict")
    add = parser.add_argument
    add("run", metavar="RUN", help="a run folder or a checkpoint file")
    add("input", type=user_path, metavar="INPUT", help="a video, a folder of frames or an image")
    add("--out", type=user_path, metavar="FILE", help="the overlay; with no --masks either, NAME-segmented.mp4 or .png")
    add("--masks", type=user_path, metavar="DIR", help="write a PNG of class ids for each frame")
    add("--compare", metavar="RUN", help="show a second run to the right of the first")
    add("--overwrite", action="store_true", help="replace an earlier overlay and earlier masks")
    add("--opacity", type=float, default=0.5, metavar="X", help="of the colours, from 0 to 1 (default 0.5)")
    add("--fps", type=float, default=25, metavar="N", help="the rate at which a folder of frames plays (default 25)")
    add_stream_options(parser)
    add("--device", choices=["auto", "cpu", "gpu", "cuda"], default="auto", help="by default a GPU if there is one")
    options = parser.parse_args(args)
    if not 0 <= options.opacity <= 1:
        raise UserError(f"--opacity must be from 0 to 1, not {options.opacity}.")
    if not 0.01 <= options.fps <= 1000:
        raise UserError(f"--fps must be from 0.01 to 1000, not {options.fps}.")
    if options.compare and options.masks and not options.out:
        raise UserError("--compare shows in the overlay, and --masks holds the first run's masks alone. Add --out.")
    return options


def _run(options: argparse.Namespace) -> None:
    from videosegmenter.inference.devices import choose_devices
    from videosegmenter.inference.footage import is_image, open_footage
    from videosegmenter.inference.model import Model
    from videosegmenter.inference.outputs import MaskFolder, OverlayFile
    from videosegmenter.inference.predict import predict
    from videosegmenter.video.overlay import Overlay

    source, out, masks = options.input, options.out, options.masks
    if not (out or masks):
        out = Path(f"{source.absolute().stem}-segmented{'.png' if is_image(source) else '.mp4'}")
    if out and masks and out.suffix.lower() == ".png" and out.parent.resolve() == masks.resolve():
        raise UserError(f"--out {out} would be mixed with the masks. Put it outside {masks}.")
    runs = [options.run, options.compare] if options.compare else [options.run]

    with open_footage(source, Fraction(options.fps).limit_denominator(1001)) as footage:
        models = [Model.load(run, choose_devices(options.device)[0]) for run in runs]
        outputs: list[MaskFolder | OverlayFile] = []
        if out:
            overlays = [
                Overlay(model.class_names, model.palette, options.opacity, title=options.compare and run)
                for run, model in zip(runs, models, strict=True)
            ]
            outputs.append(OverlayFile(out, footage, overlays, options.overwrite))
        if masks:
            outputs.append(MaskFolder(masks, footage, models[0].palette, options.overwrite))
        settings = {name: getattr(options, name) for name in STREAM_OPTIONS}
        count = predict([model.stream(**settings) for model in models], footage, outputs)
    print(f"Wrote {count} frame{'s' * (count != 1)} to {' and '.join(str(output.path) for output in outputs)}")


def main(args: list[str]) -> None:
    """Segment one input. SIGTERM, as a scheduler sends it, keeps the frames done so far just as Ctrl-C does."""
    options = _parse(args)
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        _run(options)
    finally:
        signal.signal(signal.SIGTERM, previous)
