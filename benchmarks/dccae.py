"""Look inside a trained DCCAE, on videos that it has not seen.

    python benchmarks/dccae.py RUN DAVIS PICTURE.png

It prints the canonical correlation of held-out pairs before and after training, and draws frames above their
reconstructions. The projections are those of training; for the untrained views they are fitted on the train split.
"""

import sys

import numpy as np
import torch
from PIL import Image
from torch import Tensor

import videosegmenter
from videosegmenter.data.index import load_index
from videosegmenter.data.resize import resize
from videosegmenter.inference.model import Model
from videosegmenter.models import cca
from videosegmenter.models.features import Features
from videosegmenter.models.network import Network


def pairs(model: Model, root: str, split: str) -> list[list[Features]]:
    """Encode two frames of each video, half its length apart."""
    height = model.spec.short_side
    found = []
    for video in load_index("davis2016", root, split).videos:
        frames = (video.frames[quarter * len(video.frames) // 4] for quarter in (1, 3))
        pixels = np.stack([resize(frame.image.rgb(), height, 16 * height // 9) for frame in frames])
        found.append(model.network.encode(torch.from_numpy(pixels).permute(0, 3, 1, 2)).split(1))
    return found


def codes(network: Network, encoded: list[list[Features]]) -> list[Tensor]:
    """Return both views' samples (m, d)."""
    return [torch.cat(view, dim=1)[0] for view in zip(*(network.temporal.pair(*pair) for pair in encoded), strict=True)]


def correlation(samples: list[Tensor], projections: list[Tensor]) -> float:
    """Return the mean correlation of the pairs of variates."""
    first, second = (view @ projection.float() for view, projection in zip(samples, projections, strict=True))
    return float(torch.cosine_similarity(first - first.mean(dim=0), second - second.mean(dim=0), dim=0).mean())


@torch.no_grad()
def main(run: str, root: str, picture: str) -> None:
    """Print and draw."""
    model = videosegmenter.load(run, "cpu")
    network, canonical = model.network, model.network.temporal.canonical
    train, held_out = pairs(model, root, "train"), pairs(model, root, "val")
    torch.manual_seed(0)
    untrained = Network(network.architecture)
    fitted = cca.directions(cca.covariance(*codes(untrained, train)), canonical.count, canonical.ridge)
    before = correlation(codes(untrained, held_out), [fitted.first, fitted.second])
    after = correlation(codes(network, held_out), list(canonical.projections))
    print(f"Mean of {canonical.count} correlations on {len(held_out)} held-out pairs: {before:.3f} to {after:.3f}")

    view, shown = network.temporal.views[0], [pair[0] for pair in held_out[::4]]
    columns = [torch.cat([each.frame[0, :, ::2, ::2], view.reconstruct(view(each))[0]], dim=1) for each in shown]
    sheet = (torch.cat(columns, dim=2) * network.std + network.mean).clamp(0, 255).byte()
    Image.fromarray(sheet.permute(1, 2, 0).numpy()).save(picture)


if __name__ == "__main__":
    main(*sys.argv[1:])
