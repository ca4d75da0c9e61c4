"""Deciding how each file of a survey is converted to survey metres, with help from the other files.

Survey metres are east, north and up in one projected system. A file's frame is what it declares about its
coordinate system and units. Tiles often lose part of that, and then take it from their neighbours or from
the scene that they are read into. Files are known by their index in the list of paths.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np

from ..formats.conversion import Conversion, height_unit, states_height_unit
from ..formats.crs import horizontal_axis_unit, is_same_system, parse_crs
from ..formats.settings import SAME_SITE_METRES, FileSettings, SurveyOrigin
from ..formats.source import DeclaredFrame, Source
from ..formats.up_axis import check_upright
from ..runtime.arrays import Floats
from ..runtime.errors import RidgeliftError

_CENTRE_SAMPLE_POINTS = 1000


class Georeferencer:
    """Makes the conversion for each file of one job, and remembers where the files have landed."""

    def __init__(
        self,
        paths: Sequence[Path],
        sources: Mapping[int, Source],
        settings: FileSettings,
        survey: SurveyOrigin | None,
    ) -> None:
        self._paths = paths
        self._sources = sources
        self._settings = settings
        self._survey = survey  # where the scene lies, if the files are read into one
        self._landed: list[tuple[DeclaredFrame, Floats]] = []  # each file's frame and centre in survey metres

    def conversion_for(
        self, index: int, positions: Floats, target_wkt: str | None
    ) -> tuple[Conversion, list[str]]:
        """Return a file's conversion, given some of its points, and notes on what it took from others.

        `target_wkt` is the system to convert to, if the scene or an earlier file has settled that.
        `positions` are (n, 3) in the file's own units. The file's centre is kept, to place files that name no
        system.
        """
        source = self._sources[index]
        settings = self._settings
        declared = source.declared
        notes = []
        if declared.is_blank and not settings.crs.strip() and settings.units == "AUTO":
            declared = self._frame_of_neighbours(declared, positions, target_wkt)
        if declared != source.declared:
            notes.append("it names no coordinate system, so that of its neighbours is used")
        if not states_height_unit(declared) and (neighbour := self._neighbour_with_height_unit(index)):
            declared = replace(declared, vertical_unit=height_unit(neighbour, FileSettings()))
            notes.append("it names no unit for its heights, so that of its neighbours is used")

        conversion = Conversion.of(declared, positions, settings, target_wkt)
        if settings.up == "AUTO" and not conversion.source_crs and source.may_have_y_up:
            check_upright(positions)  # It raises an error if Y seems to be up.
        if not declared.is_blank and any(other.declared.is_blank for other in self._sources.values()):
            self._landed.append((declared, _centre_of(positions, conversion)))
        return conversion, notes

    def _frame_of_neighbours(
        self, blank: DeclaredFrame, positions: Floats, target_wkt: str | None
    ) -> DeclaredFrame:
        """Return the frame of another file, or of the scene, in which these points land near it.

        `blank` is the file's own frame, which names no system. It is returned if the points are near a
        neighbour as they stand, or if there are no other files to be near.
        """
        neighbours = self._landed.copy()
        if self._survey and self._survey.crs:
            scene_frame = DeclaredFrame(self._survey.crs, vertical_unit=self._survey.height_unit)
            neighbours.append((scene_frame, np.array(self._survey.origin)))
        for frame, centre in neighbours:
            adopted = replace(frame, vertical_unit=blank.vertical_unit or frame.vertical_unit)
            for candidate in (adopted, blank):
                with suppress(RidgeliftError):
                    conversion = Conversion.of(candidate, positions, self._settings, target_wkt)
                    east, north, _ = _centre_of(positions, conversion) - centre
                    if np.hypot(east, north) < SAME_SITE_METRES:
                        return candidate
        if self._landed:
            raise RidgeliftError(
                "it names no coordinate system, and in that of the other files it lies far from them;"
                " set System or Units"
            )
        return blank

    def _neighbour_with_height_unit(self, index: int) -> DeclaredFrame | None:
        """Return the frame of a file in the same format and system whose heights have a unit of their own."""
        for frame in self._frames_with_mixed_units.get(self._paths[index].suffix, ()):
            if is_same_system(frame.crs, self._sources[index].declared.crs):
                return frame
        return None

    @cached_property
    def _frames_with_mixed_units(self) -> dict[str, set[DeclaredFrame]]:
        """For each file ending, the frames whose heights are not in the unit of their X and Y."""
        frames = {(self._paths[index].suffix, source.declared) for index, source in self._sources.items()}
        mixed: dict[str, set[DeclaredFrame]] = defaultdict(set)
        if len(frames) > 1:
            for suffix, frame in frames:
                if states_height_unit(frame) and _has_mixed_units(frame):
                    mixed[suffix].add(frame)
        return mixed


def _has_mixed_units(frame: DeclaredFrame) -> bool:
    """Return whether a frame's heights are in another unit than its X and Y."""
    return height_unit(frame, FileSettings()) != horizontal_axis_unit(parse_crs(frame.crs))


def _centre_of(positions: Floats, conversion: Conversion) -> Floats:
    """Return the median of some of a file's points, in survey metres."""
    sample = positions[:: len(positions) // _CENTRE_SAMPLE_POINTS + 1].copy()
    conversion.apply(sample)
    return np.median(sample, axis=0)
