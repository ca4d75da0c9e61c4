"""Gathering a site's natural ground, finished ground and volumes, for the report on its earthworks.

*Works* are what the ground is cut and filled to meet. A feature, such as a ski hill, may have several.
"""

from pathlib import Path

import numpy as np
import shapely

from ..geometry.mesh import Mesh, concatenate_meshes
from ..geometry.transforms import transform_points
from ..runtime.arrays import Floats
from .build import volumes_of
from .drawings.earthworks import Earthworks, Feature
from .drawings.report import write_earthworks_report
from .earthworks.grading import Works
from .earthworks.patch import grade_tiles, join_banks, welded
from .features import lay_out
from .sources import SiteSources


def report_earthworks(path: Path, name: str, sources: SiteSources, to_survey: Floats, crs_name: str) -> None:
    """Write the report for the terrain of this name. `to_survey` is a 4 by 4 matrix from the site's frame."""
    features = lay_out(sources)
    tiles = grade_tiles(features.ground, features.works)
    natural = graded = sources.ground
    if patch := join_banks(features.ground, features.works, tiles):
        surfaces = [welded(surface.corners) for tile in tiles.values() for surface in tile.surfaces.values()]
        untouched = Mesh(natural.vertices, np.delete(natural.faces, patch.replaced, axis=0))
        graded = concatenate_meshes([untouched, patch.banks, *surfaces])
    volumes = volumes_of(features, tiles)
    drawn = [_feature(name, works, volumes[name], to_survey) for name, works in features.graded() if works]
    before, after = (
        Mesh(transform_points(to_survey, mesh.vertices), mesh.faces) for mesh in (natural, graded)
    )
    write_earthworks_report(path, Earthworks(name, before, after, drawn, crs_name))


def _feature(name: str, works: list[Works], volumes: tuple[float, float], to_survey: Floats) -> Feature:
    """Return a feature in survey coordinates. Its sections follow the longest centre line of its works."""

    def surveyed(xy: Floats) -> Floats:
        return xy[:, :2] @ to_survey[:2, :2].T + to_survey[:2, 3]

    plans = [each.plan() for each in works]
    longest = max(plans, key=lambda plan: shapely.LineString(plan.centre_line).length)
    area = shapely.union_all(
        [shapely.make_valid(shapely.Polygon(plan.edge), method="structure") for plan in plans]
    )
    outlines = [
        surveyed(shapely.get_coordinates(ring)) for ring in shapely.get_rings(shapely.get_parts(area))
    ]
    half_width = max(plan.half_width for plan in plans)
    return Feature(name, *volumes, surveyed(longest.centre_line), half_width, outlines)
