"""Putting what has been derived for a site in the scene.

Objects that are already up to date are left alone.
"""

from dataclasses import replace
from typing import Any

from ...core.runtime.digests import digest
from ...core.site.results import Site
from . import land_materials, patches, resort, site_records, tidying
from .dressing import outputs, relief
from .hill import seating
from .reading import Reading


def write(context: Any, reading: Reading, site: Site) -> None:
    """Write a site's masks, earthworks, structures and plants, and then its volumes, problems and stamp."""
    terrain, sources = reading.terrain, reading.sources
    look = reading.look
    if sources.dressing and site.dressing:  # The earthworks take on the masks, so those come first.
        outputs.write(terrain, sources.dressing, site.dressing)
        look = digest(look, site.dressing.masks, sources.dressing.vertex_paint)
    if site.patch:
        patches.write(context, terrain, site.patch, sources.ground, look)
    else:
        patches.remove(terrain)
    resort.write(context, terrain, reading.members, site)
    land_materials.follow(terrain, sources, site)
    relief.update(terrain, sources.dressing, site)
    by_name = {hill.name: hill for hill in reading.members.hills}
    for source in sources.hills:
        seating.write(context, terrain, by_name[source.name], source, site.hills[source.name])
    tidying.adopt(terrain, reading.members)

    problems = [f"{name}: {cause}" for name, cause in sorted((reading.problems | site.problems).items())]
    seated = [replace(hill, placement=site.hills[hill.name].placement, rise=None) for hill in sources.hills]
    site_records.ensure(terrain).update(
        {
            "volumes": [
                {"name": name, "cut": cut, "fill": fill} for name, (cut, fill) in site.volumes.items()
            ],
            "problems": "\n".join(problems),
            "stamp": replace(reading, sources=replace(sources, hills=seated)).stamp(),
        }
    )
