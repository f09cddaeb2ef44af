"""A picture of training clips as the model gets them."""

import cv2
import numpy as np

from videosegmenter.data.clips import ClipSamples, find_clips, typical_short_side
from videosegmenter.data.config import DataConfig
from videosegmenter.data.index import Index
from videosegmenter.data.labels import VOID
from videosegmenter.data.resize import resize, resize_mask
from videosegmenter.data.transforms import Augmentation
from videosegmenter.video.lettering import label

CLIPS = 6
HEIGHT = 192  # of a picture
LINE = 22  # of the legend
MARGIN = 3


def _framed(picture: np.ndarray) -> np.ndarray:
    return cv2.copyMakeBorder(picture, MARGIN, MARGIN, MARGIN, MARGIN, cv2.BORDER_CONSTANT)


def contact_sheet(index: Index, config: DataConfig) -> np.ndarray:
    """Return an RGB image with a row for each clip: its frames, the last labelled one under its mask, and that mask."""
    short_side = config.short_side or max(typical_short_side(index), min(config.crop))
    samples = ClipSamples(find_clips(index, config), config, Augmentation(config, short_side, (128,) * 3), seed=0)
    colours = np.full((VOID + 1, 3), 255, np.uint8)  # void is white
    colours[: len(index.classes.palette)] = index.classes.palette
    size = HEIGHT, max(round(HEIGHT * config.crop[1] / config.crop[0]), 1)
    rows, shown = [], set()
    for sample in (samples[number] for number in range(CLIPS)):
        frames, last = [resize(frame, *size) for frame in sample.frames], max(sample.masks)
        mask = resize_mask(sample.masks[last], *size)
        shown.update(np.unique(mask).tolist())
        pictures = [*frames, cv2.addWeighted(frames[last], 0.5, colours[mask], 0.5, 0), colours[mask]]
        rows.append(np.hstack([_framed(picture) for picture in pictures]))

    width, names = rows[0].shape[1], dict(enumerate(index.classes.names)) | {VOID: "ignored"}
    left = width
    for class_id in sorted(shown):
        entry = label(names[class_id], LINE, tuple(colours[class_id].tolist()))[:, :width]
        if left + entry.shape[1] > width:
            rows.append(np.zeros((LINE, width, 3), np.uint8))
            left = 0
        rows[-1][:, left : left + entry.shape[1]] = entry
        left += entry.shape[1]
    return np.vstack(rows)
