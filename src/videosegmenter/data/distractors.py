"""Training samples with other objects pasted in, which only their motion tells from the one that is wanted."""

from dataclasses import dataclass

import cv2
import numpy as np

from videosegmenter.data.clips import Sample
from videosegmenter.data.labels import BACKGROUND, DISTRACTOR, OBJECT
from videosegmenter.data.pairs import PairSamples

MOVING = 0.3  # the share of pastes that keep their own motion, so that a pasted look alone says nothing
SAME_VIDEO = 0.3  # the share whose object is the sample's own
MOST_COPIES = 3
SCALES = (0.4, 1.1)


def paste(sample: Sample, donor: Sample, moving: bool, rng: np.random.Generator) -> None:
    """Put the donor's object behind the sample's in each labelled frame, at one random place, size and direction.

    A `moving` one brings its motion and counts as the object. Any other takes on the flow of what it covers.
    """
    height, width = sample.frames.shape[1:3]
    scale = rng.uniform(*SCALES) * np.array([rng.choice([-1, 1]), 1])
    place = rng.uniform((0.05, 0.15), (0.95, 0.85)) * (width, height)
    for t, mask in sample.masks.items():
        source = t if moving and t in donor.masks else max(donor.masks)
        shape = (donor.masks[source] == OBJECT).astype(np.float32)
        if not (moments := cv2.moments(shape))["m00"]:
            continue
        centre = np.array([moments["m10"], moments["m01"]]) / moments["m00"]
        matrix = np.column_stack([np.diag(scale), place - scale * centre])
        cover = cv2.GaussianBlur(cv2.warpAffine(shape, matrix, (width, height)), (0, 0), 0.6)
        cover *= (mask == BACKGROUND) | (mask == DISTRACTOR)
        pixels = cv2.warpAffine(donor.frames[source], matrix, (width, height), borderMode=cv2.BORDER_REPLICATE)
        sample.frames[t] = cv2.blendLinear(pixels, sample.frames[t], cover, 1 - cover)
        mask[cover > 0.5] = OBJECT if moving else DISTRACTOR
        if moving and sample.flow is not None and donor.flow is not None:
            own = donor.flow[source] - np.median(donor.flow[source, ::8, ::8], axis=(0, 1))
            reach = np.minimum(2 * cv2.GaussianBlur(cover, (0, 0), 4), 1)  # real flow spills over edges too
            sample.flow[t] += cv2.warpAffine(own, matrix, (width, height)) * scale * reach[..., None]


@dataclass
class DistractorSamples(PairSamples):
    """Pairs of a dataset with two classes. The share `data.distractors` of the labelled ones get pasted objects."""

    def __getitem__(self, number: int) -> Sample:
        sample, rng = super().__getitem__(number), np.random.default_rng([self.seed, 3, number])
        if number < self.unlabelled or rng.random() >= self.config.distractors:
            return sample
        anchors, moving = self._places[False], rng.random() < MOVING
        anchor = self.anchor(number) if rng.random() < SAME_VIDEO else anchors[rng.integers(len(anchors))]
        donor = self.around(*anchor, number, rng, self.with_flow and moving)
        for _ in range(1 if moving else rng.integers(MOST_COPIES) + 1):
            paste(sample, donor, moving, rng)
        return sample
