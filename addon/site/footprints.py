"""The building outlines that maps have given a terrain, which its site record keeps as JSON."""

import json
from collections.abc import Collection
from typing import Any

import numpy as np

from ...core.site.maps.footprints import Footprint
from . import frames, site_records


def store(terrain: Any, footprints: list[Footprint], removed: Collection[str] = ()) -> None:
    """Add these footprints to the terrain's, in place of any with the same identifiers or a `removed` one."""
    to_anchor = np.linalg.pinv(frames.anchor_to_site(terrain)[:2, :2])
    rows = {
        each.identifier: [
            each.name,
            [(ring @ to_anchor.T).round(3).tolist() for ring in each.rings],
            each.tags,
            each.file,
        ]
        for each in (*stored(terrain), *footprints)
        if each.identifier not in removed
    }
    site_records.ensure(terrain)["footprints"] = json.dumps(rows)


def stored(terrain: Any) -> list[Footprint]:
    """Return the terrain's footprints."""
    to_site = frames.anchor_to_site(terrain)[:2, :2]
    rows = json.loads(site_records.read(terrain).get("footprints", "{}"))
    return [
        Footprint(identifier, name, [np.array(ring) @ to_site.T for ring in rings], tags, file)
        for identifier, (name, rings, tags, file) in rows.items()
    ]
