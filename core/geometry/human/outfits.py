"""What the figure wears: the cut of its clothes, and the finish of each of their parts."""

from enum import IntEnum, auto
from typing import NamedTuple

from ..rigged_models import Finish


class Paint(IntEnum):
    """What a face of the figure is part of."""

    JACKET = auto()
    PANEL = auto()  # the jacket's yoke, or the side panels of a suit
    TROUSERS = auto()
    BIB = auto()
    TRIM = auto()  # zips, cuffs, straps, soles and print
    GLOVE = auto()
    BOOT = auto()
    HAT = auto()
    LENS = auto()
    SKIN = auto()
    HAIR = auto()
    EYE = auto()
    SKI = auto()
    METAL = auto()
    FLAG = auto()


class Cut(NamedTuple):
    """The shape of an outfit."""

    is_suit: bool = False  # a ski jumper's suit and bib, in place of a quilted jacket and trousers
    has_helmet: bool = False  # with goggles over the eyes, in place of a knitted hat
    is_baggy: bool = False  # a skier's long shell jacket, wide trousers and plastic boots, with closed hands

    @property
    def is_quilted(self) -> bool:
        """Whether its jacket is stitched into baffles."""
        return not (self.is_suit or self.is_baggy)


Palette = dict[int, Finish]  # by paint

WINTER_CLOTHES: Palette = {
    Paint.JACKET: Finish("Jacket", "B03C1E", 0.45, wrinkle_size=0.022),
    Paint.PANEL: Finish("Yoke", "2B3038", 0.6, wrinkle_size=0.03),
    Paint.TROUSERS: Finish("Trousers", "343D4C", 0.7, wrinkle_size=0.04),
    Paint.TRIM: Finish("Trim", "1D1E21", 0.65),
    Paint.GLOVE: Finish("Gloves", "34353A", 0.55, wrinkle_size=0.012),
    Paint.BOOT: Finish("Boots", "6A4C33", 0.65, wrinkle_size=0.015),
    Paint.HAT: Finish("Hat", "B9B2A2", 1.0, wrinkle_size=0.004),
    Paint.LENS: Finish("Lens", "D9903A", 0.06, metallic=1),
    Paint.SKIN: Finish("Skin", "C4957A", 0.52),
    Paint.HAIR: Finish("Hair", "4A362A", 0.7, wrinkle_size=0.004),
    Paint.EYE: Finish("Eyes", "CFC6BE", 0.15),
}
_SUIT = Finish("Suit", "6F1A1E", 0.5, wrinkle_size=0.05)
JUMP_SUIT: Palette = WINTER_CLOTHES | {
    Paint.JACKET: _SUIT,
    Paint.TROUSERS: _SUIT,
    Paint.PANEL: _SUIT._replace(name="Suit Panels", color="23262D"),
    Paint.BIB: Finish("Bib", "E6E6E4", 0.7, wrinkle_size=0.04),
    Paint.BOOT: Finish("Jumping Boots", "2A2B2E", 0.5),
    Paint.HAT: Finish("Helmet", "C9CBCE", 0.22),
    Paint.SKI: Finish("Skis", "C9A227", 0.35),
    Paint.METAL: Finish("Bindings", "A9ADB2", 0.35, metallic=1),
}
