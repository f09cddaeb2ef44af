"""`vseg export`."""

import re

from videosegmenter.cli.main import command_parser
from videosegmenter.cli.paths import user_path
from videosegmenter.errors import UserError
from videosegmenter.limits import MAX_PIXELS


def main(args: list[str]) -> None:
    """Export a run, and describe the file's inputs."""
    parser = command_parser("export")
    add = parser.add_argument
    add("run", metavar="RUN", help="a run folder or a checkpoint file")
    add("--out", type=user_path, required=True, metavar="FILE.onnx")
    add("--size", default="1920x1080", metavar="WxH", help="of your footage, for its proportions (default 1920x1080)")
    add("--short-side", type=int, metavar="PIXELS", help="take frames at this scale, and not as in training")
    options = parser.parse_args(args)
    out = options.out
    if out.suffix != ".onnx" or out.is_dir():
        raise UserError(f"--out {out} must name a file that ends in .onnx.")
    if not (footage := re.fullmatch(r"([1-9]\d*)x([1-9]\d*)", options.size)):
        raise UserError(f"--size must be a width and a height, such as 1280x720, not '{options.size}'.")
    if options.short_side is not None and options.short_side < 8:
        raise UserError(f"--short-side must be at least 8 pixels, not {options.short_side}.")

    from videosegmenter.inference.export import CHECKED_FRAMES, export
    from videosegmenter.inference.model import Model
    from videosegmenter.inference.windows import view_size

    model = Model.load(options.run, "cpu")
    size = view_size((int(footage[2]), int(footage[1])), options.short_side or model.spec.short_side, model.spec)
    if size[0] * size[1] > MAX_PIXELS:
        raise UserError(f"Frames of {size[1]}x{size[0]} are over {MAX_PIXELS:,} pixels. Lower --size or --short-side.")
    inputs, difference = export(model, out, size)
    print(f"Wrote {out}. Over {CHECKED_FRAMES} frames, its probabilities are within {difference:.1e} of PyTorch's.")
    print("Inputs:", ", ".join(f"{name} {list(shape)}" for name, shape in inputs.items()))
