"""The centre lines of modelled tubes, such as ropes, hoses and cables. It needs only numpy.

A tube's two ends are the vertices that are furthest apart along its edges. The difference between the
distances from those grows evenly along the tube, and the centroids of its level sets lie on the centre line.
"""

import heapq

import numpy as np

from ..runtime.arrays import Floats, Integers
from .islands import island_labels
from .lofting import distances_along
from .surface_sampling import doubled_areas
from .transforms import normalized, principal_axes

# A tube three diameters long has 0.24, a hemisphere 0.16, and no flat sheet more than 0.08.
_MIN_AREA_PER_SQUARED_BORDER = 0.2
_MIN_LENGTH = 6  # radii
_MAX_OFFSET = 2.5  # radii, from the centre line to any vertex
_END_MARGIN = 3.3  # radii, within which level sets are too slanted to be used
_MAX_MARGIN = 0.4  # of the length
_LEVEL_SPACING = 3  # radii
_MIN_LEVELS, _MAX_LEVELS = 4, 200
_MIN_ROW_LENGTH = 6  # widths of a straight row of pieces, such as the links of a chain
_MAX_TUBES = 200  # A mesh with more islands is not searched for tubes.
_BATCH = 2_000_000  # distances that are held at once


def centre_lines(vertices: Floats, faces: Integers) -> tuple[list[Floats], float]:
    """Return a polyline through each tube of a mesh, and the tubes' mean radius. There may be none.

    Islands that are no tubes, such as knots, get no line. A straight row of such islands counts as a tube.
    """
    welded, inverse = np.unique(vertices, axis=0, return_inverse=True)
    faces = inverse.ravel()[faces]
    labels = island_labels(welded, faces)
    islands = np.unique(labels)
    if len(islands) > 1:
        sizes = [np.ptp(welded[faces[labels == each].ravel()], axis=0).max() for each in islands[:_MAX_TUBES]]
        if _MIN_ROW_LENGTH * max(sizes) < np.ptp(welded, axis=0).max() and (row := _straight_row(welded)):
            return [row[0]], row[1]
    searched = islands if len(islands) <= _MAX_TUBES else islands[:0]
    tubes = list(filter(None, (_tube(welded, faces[labels == each]) for each in searched)))
    return [line for line, _ in tubes], float(np.mean([radius for _, radius in tubes] or 0))


def nearest_points(points: Floats, candidates: Floats) -> Integers:
    """Return the index of the candidate that is nearest to each point."""
    centre = candidates.mean(axis=0)
    points, candidates = points - centre, candidates - centre
    squares = (candidates**2).sum(axis=1)
    batches = np.array_split(points, len(points) * len(candidates) // _BATCH + 1)
    return np.concatenate([(squares - 2 * batch @ candidates.T).argmin(axis=1) for batch in batches])


def distances_to_line(points: Floats, line: Floats) -> Floats:
    """Return each point's distance from the two segments at the vertex of a polyline that is nearest."""
    nearest = nearest_points(points, line)
    distances = []
    for neighbour in (nearest - 1, nearest + 1):
        along = line[neighbour.clip(0, len(line) - 1)] - line[nearest]
        offsets = points - line[nearest]
        fractions = ((offsets * along).sum(axis=1) / ((along**2).sum(axis=1) + 1e-30)).clip(0, 1)
        distances.append(np.linalg.norm(offsets - fractions[:, None] * along, axis=1))
    return np.minimum(*distances)


def _straight_row(vertices: Floats) -> tuple[Floats, float] | None:
    """Return the axis and the radius of some points, if they are long and narrow."""
    centre = vertices.mean(axis=0)
    axes = principal_axes(vertices)
    local = (vertices - centre) @ axes
    narrow, wide, long = np.argsort(extents := np.ptp(local, axis=0))
    if extents[long] < _MIN_ROW_LENGTH * extents[wide]:
        return None
    along = np.linspace(local[:, long].min(), local[:, long].max(), _MAX_LEVELS // _MIN_LEVELS)
    return centre + along[:, None] * axes[:, long], float(extents[[narrow, wide]].mean() / 2)


def _tube(vertices: Floats, faces: Integers) -> tuple[Floats, float] | None:
    """Return the centre line and the radius of one connected surface, or None if it is no tube."""
    used, inverse = np.unique(faces, return_inverse=True)
    vertices, faces = vertices[used], inverse.reshape(-1, 3)
    sides = np.sort(faces[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2), axis=1)
    keys, face_counts = np.unique(sides @ (len(vertices), 1), return_counts=True)
    edges = np.column_stack(np.divmod(keys, len(vertices)))
    lengths = np.linalg.norm(vertices[edges[:, 0]] - vertices[edges[:, 1]], axis=1)
    area = doubled_areas(vertices, faces).sum() / 2
    if area <= _MIN_AREA_PER_SQUARED_BORDER * lengths[face_counts == 1].sum() ** 2:
        return None

    neighbours: list[list[tuple[int, float]]] = [[] for _ in vertices]
    for (first, second), length in zip(edges.tolist(), lengths.tolist(), strict=True):
        neighbours[first].append((second, length))
        neighbours[second].append((first, length))
    from_start = _path_lengths(neighbours, int(_path_lengths(neighbours, 0).argmax()))
    length = float(from_start.max())
    if not np.isfinite(length):
        return None
    along = (from_start - _path_lengths(neighbours, int(from_start.argmax())) + length) / 2
    radius = area / (2 * np.pi * length)
    if length < _MIN_LENGTH * radius:
        return None

    margin = min(_END_MARGIN * radius, _MAX_MARGIN * length)
    count = int(np.clip(length / (_LEVEL_SPACING * radius), _MIN_LEVELS, _MAX_LEVELS))
    levels = np.linspace(margin, length - margin, count)
    line = np.array([_centroid_at(level, vertices, faces, along) for level in levels])
    start = _end_beyond(line[0], line[1], vertices[along <= margin], radius)
    end = _end_beyond(line[-1], line[-2], vertices[along >= length - margin], radius)
    line = np.vstack([start, line, end])
    length = distances_along(line)[-1]
    furthest = distances_to_line(vertices, line).max()
    radius = min(area / (2 * np.pi * length), furthest)
    is_tube = furthest < _MAX_OFFSET * radius and length > _MIN_LENGTH * radius
    return (line, float(radius)) if is_tube else None


def _path_lengths(neighbours: list[list[tuple[int, float]]], source: int) -> Floats:
    """Return the length of the shortest path along edges from one vertex to each, by Dijkstra's method."""
    lengths = [np.inf] * len(neighbours)
    lengths[source] = 0.0
    queue = [(0.0, source)]
    while queue:
        length, vertex = heapq.heappop(queue)
        if length == lengths[vertex]:
            for neighbour, step in neighbours[vertex]:
                if length + step < lengths[neighbour]:
                    lengths[neighbour] = length + step
                    heapq.heappush(queue, (length + step, neighbour))
    return np.array(lengths)


def _centroid_at(level: float, vertices: Floats, faces: Integers, values: Floats) -> Floats:
    """Return the centre of the contour at which the vertices' values are at this level."""
    is_above = (values > level)[faces]
    is_crossed = is_above != np.roll(is_above, -1, axis=1)  # two sides of a triangle, or none
    first, second = faces[is_crossed], np.roll(faces, -1, axis=1)[is_crossed]
    fractions = (level - values[first]) / (values[second] - values[first])
    pieces = (vertices[first] + fractions[:, None] * (vertices[second] - vertices[first])).reshape(-1, 2, 3)
    weights = np.linalg.norm(pieces[:, 0] - pieces[:, 1], axis=1) + 1e-30
    return np.average(pieces.mean(axis=1), axis=0, weights=weights)


def _end_beyond(last: Floats, previous: Floats, vertices: Floats, radius: float) -> Floats:
    """Return the point to which a line has to be extended to reach the middle of a tube's last vertices."""
    reaches = (vertices - last) @ normalized(last - previous)
    direction = normalized(vertices[reaches > reaches.max() - radius].mean(axis=0) - last)
    return last + direction * ((vertices - last) @ direction).max()
