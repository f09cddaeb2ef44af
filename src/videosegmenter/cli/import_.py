"""`vseg import`."""

from videosegmenter.cli.main import command_parser
from videosegmenter.cli.paths import user_path
from videosegmenter.errors import UserError


def main(args: list[str]) -> None:
    """Convert one checkpoint into a run folder."""
    parser = command_parser("import")
    add = parser.add_argument
    add("checkpoint", type=user_path, metavar="CHECKPOINT", help="the official checkpoint.pth")
    add("--out", type=user_path, required=True, metavar="RUN", help="a new run folder")
    add("--variant", type=user_path, metavar="FILE", help="by default the variant.yml beside the checkpoint")
    add("--classes", type=user_path, metavar="FILE", help="a classes.yaml; Cityscapes models need none")
    options = parser.parse_args(args)

    from videosegmenter.data.class_list import read_class_list
    from videosegmenter.inference.official import read_official
    from videosegmenter.training.store import Run

    classes = read_class_list(options.classes).classes if options.classes else None
    checkpoint, run = read_official(options.checkpoint, options.variant, classes), Run(options.out)
    with run.locked(wait=False):
        if run.has_weights:
            raise UserError(f"{run.folder} already holds a run, which is never overwritten. Choose another --out.")
        checkpoint.write(run.checkpoint_file)
    spec, model = checkpoint.spec, checkpoint.spec.architecture.model.frame_part()
    print(
        f"Wrote {run.checkpoint_file}: ViT-{model['size']}/{model['patch']}, {model['decoder']} decoder, "
        f"{len(spec.class_names)} classes ({', '.join(spec.class_names[:3])}, ...)"
    )
