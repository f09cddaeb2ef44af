"""DAVIS's temporal instability T: how much an outline changes shape between two frames."""

import numpy as np

from videosegmenter.metrics.contours import outline

_ANGLES = 12
_RADII = np.geomspace(1 / 8, 2, 5)  # upper edges of the rings, in mean distances between points
_MOST_POINTS = 3000  # time and memory are quadratic in the points; only a ragged mask has an outline this long
_SCALE = 5  # the benchmark's, which brings T to the range of J and F
_BLOCK = 64  # rows of the cost matrix computed at once, to stay in the cache


def shape_contexts(mask: np.ndarray) -> np.ndarray | None:
    """Return (N, 60) log-polar histograms, one for each point of a boolean mask's outline; None without one."""
    points = outline(mask)
    if points is None:
        return None
    points = points[:: -(-len(points) // _MOST_POINTS)]
    rows, columns = (axis[None, :] - axis[:, None] for axis in points.T.astype(np.float32))  # (N, N)
    distance = np.sqrt(rows * rows + columns * columns)
    turns = np.arctan2(columns, rows) * np.float32(_ANGLES / (2 * np.pi)) + np.float32(_ANGLES)
    cell = turns.astype(np.uint8)
    cell -= (cell >= _ANGLES) * np.uint8(_ANGLES)
    for radius in (_RADII * distance.mean()).tolist():
        cell += (distance >= radius) * np.uint8(_ANGLES)
    cells = _ANGLES * (len(_RADII) + 1)  # the extra ring holds the points beyond the last
    counts = np.bincount((cell + np.arange(len(points))[:, None] * cells).ravel(), minlength=len(points) * cells)
    inside = counts.reshape(-1, cells)[:, :-_ANGLES]
    return (inside / inside.sum(axis=1, keepdims=True)).astype(np.float32)


def instability(current: np.ndarray | None, previous: np.ndarray | None) -> float:
    """Return T: match two outlines' shape contexts in order, one to one, and scale the mean cost of a pair."""
    if current is None or previous is None:
        return np.nan
    costs = _chi_squared(current, previous)
    path = _cheapest_path(costs)[:-1]
    start = path[costs[tuple(path.T)].argmin()] + 1  # outlines are closed: begin again after the surest pair
    pairs = (_cheapest_path(np.roll(costs, tuple(-start), axis=(0, 1))) + start) % costs.shape
    for side in (0, 1):
        pairs = pairs[np.lexsort((costs[tuple(pairs.T)], pairs[:, side]))]
        pairs = pairs[np.unique(pairs[:, side], return_index=True)[1]]
    return _SCALE * max(float(costs[tuple(pairs.T)].mean()), 0.0)


def _chi_squared(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Return sum((a - b)^2 / (a + b)) / 2 for all pairs of histograms, as 1 - sum(2 / (1/a + 1/b))."""
    with np.errstate(divide="ignore"):
        inverse_first, inverse_second = 1 / first.T, np.ascontiguousarray(1 / second.T)  # (60, N), (60, M)
    shared = np.empty((len(first), len(second)), np.float32)
    for top in range(0, len(first), _BLOCK):
        rows = slice(top, top + _BLOCK)
        used = first[rows].any(axis=0)  # neighbouring points leave the same bins empty
        terms = inverse_first[used, rows, None] + inverse_second[used, None, :]
        np.reciprocal(terms, out=terms).sum(axis=0, out=shared[rows])
    return 1 - 2 * shared


def _cheapest_path(costs: np.ndarray) -> np.ndarray:
    """Return the (row, column) cells of the cheapest monotone path between opposite corners, last cell first."""
    along = costs.cumsum(axis=1, dtype=np.float64)
    before = along - costs
    total = np.full((len(costs), costs.shape[1] + 1), np.inf)  # column 0 is a wall
    total[0, 1:] = along[0]
    for row in range(1, len(costs)):
        # Enter the row from above at any column, then move right: a running minimum does all columns at once.
        entering = np.minimum(total[row - 1, 1:], total[row - 1, :-1])
        entering -= before[row]
        np.add(np.minimum.accumulate(entering), along[row], out=total[row, 1:])

    row, column = len(costs) - 1, costs.shape[1]
    path = [(row, column)]
    while row:
        diagonal, above, left = (
            total.item(row - 1, column - 1),
            total.item(row - 1, column),
            total.item(row, column - 1),
        )
        if diagonal <= above and diagonal <= left:
            row, column = row - 1, column - 1
        elif above <= left:
            row -= 1
        else:
            column -= 1
        path.append((row, column))
    path += [(0, rest) for rest in range(column - 1, 0, -1)]
    return np.array(path) - (0, 1)
