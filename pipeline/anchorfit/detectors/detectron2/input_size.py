"""The sizes to which a Detectron2 config resizes images."""

from dataclasses import dataclass

from anchorfit.core.geometry import MAX_SIDE
from anchorfit.detectors.inert_config.entry import Entry
from anchorfit.detectors.sizes_and_ratios import STOCK_SIZE

_LONG, _SHORT = STOCK_SIZE


@dataclass(frozen=True)
class InputSize:
    short_sides: tuple[int, ...] = (_SHORT,)
    """What training draws from. 0 leaves an image as it is."""
    long_side: int = _LONG
    test_short_side: int = _SHORT
    test_long_side: int = _LONG

    @staticmethod
    def read(keys: Entry) -> "InputSize":
        drawn = keys["MIN_SIZE_TRAIN"].otherwise(_SHORT)
        short_sides = tuple(side.whole(0, MAX_SIDE) for side in drawn.one_or_more())
        limit = keys["MAX_SIZE_TRAIN"].otherwise(_LONG)
        if min(short_sides) == 0 < max(short_sides):
            raise drawn.error(
                "mixes 0, which leaves images as they are, with sizes: anchorfit simulates one of the two"
            )
        return InputSize(
            short_sides=short_sides,
            long_side=int(min(limit.whole(1, 2**63), MAX_SIDE)),
            test_short_side=keys["MIN_SIZE_TEST"].otherwise(_SHORT).whole(0, MAX_SIDE),
            test_long_side=keys["MAX_SIZE_TEST"].otherwise(_LONG).whole(1, 2**63),
        )

    @property
    def resizes(self) -> bool:
        return max(self.short_sides) > 0

    @property
    def img_size(self) -> tuple[int, int]:
        """The largest that training draws."""
        return (self.long_side, min(max(self.short_sides), self.long_side)) if self.resizes else STOCK_SIZE

    @property
    def shrink(self) -> float:
        return min(min(self.short_sides) / self.img_size[1], 1) if self.resizes else 1

    def keys_for(self, img_size: tuple[int, int]) -> dict[str, int | tuple[int, ...]]:
        """The keys of INPUT, with every size scaled as `img_size` is."""
        long, short = (new / old for new, old in zip(img_size, self.img_size, strict=True))
        return {
            "MIN_SIZE_TRAIN": tuple(max(round(min(side, self.long_side) * short), 1) for side in self.short_sides),
            "MAX_SIZE_TRAIN": img_size[0],
            "MIN_SIZE_TEST": round(self.test_short_side * short),
            "MAX_SIZE_TEST": round(self.test_long_side * long),
        }
