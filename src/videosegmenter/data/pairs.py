"""Training samples whose frames come from anywhere in one video."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from videosegmenter.data.clips import ClipSamples, Sample
from videosegmenter.data.index import Frame, Video
from videosegmenter.data.sources import Missing
from videosegmenter.flow import optical_flow


@dataclass
class PairSamples(ClipSamples):
    """The last frame of a sample is its anchor, and the others are drawn from within `data.max_gap` frames of it.

    Any frame can be a partner, and in pre-training any frame can be the anchor. A frame's flow is to its real
    predecessor, as it is in a stream.
    """

    @cached_property
    def _places(self) -> dict[bool, list[tuple[Video, int]]]:
        """List the anchors for pre-training, under True, and those for the rest of the run."""
        present = (replace(v, frames=[f for f in v.frames if not isinstance(f.image, Missing)]) for v in self.videos)
        places = [(video, place) for video in present for place in range(len(video.frames))]
        labelled = [(video, place) for video, place in places if video.frames[place].label]
        return {True: places, False: labelled[:: self.config.clip_every]}

    def _partners(self, video: Video, place: int, rng: np.random.Generator) -> list[int]:
        distance = np.abs(np.array([frame.number for frame in video.frames]) - video.frames[place].number)
        near = np.flatnonzero((distance > 0) & (distance <= (self.config.max_gap or np.inf) * max(video.step, 1)))
        return rng.choice(near if near.size else [place], self.config.before).tolist()

    def anchor(self, number: int) -> tuple[Video, int]:
        """Return the video of a sample, and its anchor's place there."""
        anchors = self._places[number < self.unlabelled]
        return anchors[self.place(number, len(anchors))]

    def around(self, video: Video, anchor: int, number: int, rng: np.random.Generator, with_flow: bool) -> Sample:
        """Draw an anchor's partners, and read them all."""
        places = [*self._partners(video, anchor, rng), anchor]
        earlier = [_predecessor(video, place) for place in places if with_flow]
        frames, masks = self.read([*(video.frames[place] for place in places), *earlier], number, rng)
        frames, before = frames[: len(places)], frames[len(places) :]
        masks = {min(t, len(places) - 1): mask for t, mask in masks.items()}
        return Sample(frames, masks, np.stack(list(map(optical_flow, frames, before))) if with_flow else None)

    def __getitem__(self, number: int) -> Sample:
        return self.around(*self.anchor(number), number, self.random(number), self.with_flow)


def _predecessor(video: Video, place: int) -> Frame:
    """Return the frame before, or else the frame itself, without its label."""
    follows = place > 0 and video.frames[place].number - video.frames[place - 1].number == video.step
    return replace(video.frames[place - follows], label=None)
