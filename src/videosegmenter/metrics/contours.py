"""The outline of a binary mask, sampled as the DAVIS toolkit samples it for T."""

import math
from collections import Counter
from collections.abc import Iterator
from itertools import chain, pairwise

import cv2
import numpy as np

_TOLERANCE = 1.5  # pixels; the toolkit says 3, on a grid of half pixels
_SPACING = 3.0  # pixels between samples, at most

Corner = tuple[int, int]  # (row, column) of a pixel's top-left corner
Path = list[Corner]


def outline(mask: np.ndarray) -> np.ndarray | None:
    """Return (N, 2) points (row, column) around the contour that has the most corners; None if there is none."""
    best = np.empty((3, 2))  # a closed path of three points has no area
    for loop in sorted(_simple_loops(_trace(mask)), key=len, reverse=True):
        if len(loop) <= len(best):
            break
        polygon = _douglas_peucker(_drop_near(loop))
        if len(polygon) > len(best):
            is_hole = not mask[min(loop)]
            is_clockwise = cv2.contourArea(polygon.astype(np.float32), oriented=True) < 0
            best = polygon if is_clockwise != is_hole else polygon[::-1]
    return _subdivide(best) if len(best) > 3 else None


def _trace(mask: np.ndarray) -> list[Path]:
    """Return the corners of each closed path along the edges between foreground and background."""
    left, top, width, height = cv2.boundingRect(mask.view(np.uint8))
    if not width:
        return []
    # OpenCV follows pixel centres. At twice the size, each border pixel stands for the nearest pixel corner.
    box = mask[top : top + height, left : left + width].view(np.uint8)
    doubled = cv2.resize(box, None, fx=2, fy=2, interpolation=cv2.INTER_NEAREST)
    paths = []
    for contour in cv2.findContours(doubled, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]:
        points = [(row, column) for row, column in ((contour[:, 0, ::-1] + 1) // 2 + (top, left)).tolist()]
        paths.append([point for number, point in enumerate(points) if point != points[number - 1]])
    return paths


def _heading(piece: Path) -> int:
    """The direction in which a path sets out: 0 right, 1 down, 2 left, 3 up."""
    (row, column), (next_row, next_column) = piece[:2]
    return (0 if next_column > column else 2) if row == next_row else (1 if next_row > row else 3)


def _simple_loops(paths: list[Path]) -> list[Path]:
    """Regroup closed paths into loops that never touch themselves, each ending where it starts.

    Paths cross where two pixels touch at a corner. Thin lines are chains of such crossings, and T depends on the turn
    taken at each, so the order is the toolkit's: pieces between crossings are ranked from the bottom of the image up.
    """
    crossings = {corner for corner, visits in Counter(chain.from_iterable(paths)).items() if visits > 1}
    loops, pieces = [], []
    for path in paths:
        cuts = [number for number, corner in enumerate(path) if corner in crossings]
        ends = cuts or [path.index(min(path))]
        twice = path + path
        for start, stop in pairwise([*ends, ends[0] + len(path)]):
            piece = twice[start : stop + 1]
            if cuts:
                pieces.append(max(piece, piece[::-1], key=lambda way: (way[0], _heading(way))))
            else:
                loops.append(piece if _heading(piece) == 1 else piece[::-1])

    leaving: dict[Corner, dict[int, Path]] = {corner: {} for corner in crossings}
    for rank, piece in enumerate(sorted(pieces, key=lambda way: (way[0], _heading(way)), reverse=True)):
        leaving[piece[-1]][rank] = piece[::-1]
        leaving[piece[0]][rank] = piece
    for corner in sorted(crossings, reverse=True):
        while leaving[corner]:
            loops += _walk(corner, leaving)
    return loops


def _walk(corner: Corner, leaving: dict[Corner, dict[int, Path]]) -> Iterator[Path]:
    """Use up pieces from `corner` until back there, turning where possible and yielding each loop as it closes."""
    trail: dict[Corner, Path] = {}
    while True:
        straight_on = (_heading(next(reversed(trail.values()))[::-1]) + 2) % 4 if trail else None
        rank, piece = min(leaving[corner].items(), key=lambda item: (_heading(item[1]) == straight_on, item[0]))
        del leaving[corner][rank]
        trail[corner], corner = piece, piece[-1]
        leaving[corner].pop(rank, None)
        if corner in trail:
            closed = []
            while corner in trail:
                closed.append(trail.popitem()[1])
            yield [corner, *(point for part in reversed(closed) for point in part[1:])]
        if not trail:
            return


def _drop_near(path: Path) -> np.ndarray:
    """Drop each corner that lies within the tolerance of the last one kept."""
    kept = path[:1]
    for corner in path[1:-1]:
        if math.dist(corner, kept[-1]) >= _TOLERANCE:
            kept.append(corner)
    return np.array([*kept, path[-1]], np.float64)


def _douglas_peucker(points: np.ndarray) -> np.ndarray:
    """Simplify a path, splitting every segment at its farthest point in one pass, until none is too far."""
    kept = np.zeros(len(points), bool)
    kept[[0, -1]] = True
    while True:
        ends = np.flatnonzero(kept)
        segment = np.cumsum(kept[:-1]) - 1  # the segment of every point but the last
        offset, along = points[:-1] - points[ends[segment]], np.diff(points[ends], axis=0)[segment]
        share = ((offset * along).sum(axis=1) / np.maximum((along**2).sum(axis=1), 1)).clip(0, 1)
        distance = ((offset - share[:, None] * along) ** 2).sum(axis=1)
        farthest = np.lexsort((distance, segment))[ends[1:] - 1]
        split = farthest[distance[farthest] > _TOLERANCE**2]
        if not len(split):
            return points[kept]
        kept[split] = True


def _subdivide(polygon: np.ndarray) -> np.ndarray:
    """Cut each edge into equal pieces no longer than the spacing."""
    edges = np.diff(polygon, axis=0, append=polygon[:1])
    pieces = np.maximum(np.ceil(np.hypot(*edges.T) / _SPACING), 1).astype(int)
    edge = np.repeat(np.arange(len(polygon)), pieces)
    position = np.arange(len(edge)) - (np.cumsum(pieces) - pieces)[edge]
    return polygon[edge] + edges[edge] * (position / pieces[edge])[:, None]
