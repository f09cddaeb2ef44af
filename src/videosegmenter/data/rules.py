"""Where a benchmark's way of scoring and of taking results differs from the plain one."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from videosegmenter.data.colours import Coding


@dataclass(frozen=True)
class ResultFormat:
    """How predicted masks are saved. By default they are class ids with the palette embedded."""

    path: str = "{video}/{frame}.png"
    values: Sequence[int] | Sequence[tuple[int, int, int]] | None = None  # the grey value or colour of each class
    coding: Coding | None = None  # for reading; by default class ids or the classes' colours
    frame_name: Callable[[str], str] | None = None  # of a file's stem, where files may lie in any folder


@dataclass(frozen=True)
class Rules:
    """Scoring reads these, and never a dataset's name."""

    results: ResultFormat = ResultFormat()
    score_absent_classes: bool = True  # whether a class that is predicted but never true counts, as 0
    several_voids: bool = False  # ignored values of the files stay apart in mVC
    categories: Sequence[int] = ()  # the category of each class
    instance_sizes: Mapping[int, float] = field(default_factory=dict)  # class id: average pixels, for iIoU
    objects: bool = False  # score class 1 as one object to a video, by J, F and T
    unstable_videos: frozenset[str] = frozenset()  # left out of the mean of T
