"""A dataset's boxes, as every reader returns them."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from anchorfit.core.errors import InputError
from anchorfit.core.geometry import Array, Size, resize
from anchorfit.core.text import counted


class Rejected(NamedTuple):
    """A box, or a whole file, that was left out. `place` is a line number or an id."""

    file: str
    place: str
    cls: str
    reason: str

    @property
    def where(self) -> str:
        return where_text(self.file, self.place)


@dataclass(frozen=True)
class Boxes:
    """The valid boxes of one split, and an account of those that were left out."""

    wh: Array
    """(N, 2) box sizes in original pixels, clipped to the image."""
    xy: Array
    """(N, 2) the centre of each clipped box, in original pixels."""
    image_wh: Array
    """(N, 2) the size of each box's image."""
    cls: Array
    """(N,) indexes into `names`."""
    image: Array
    """(N,) the same number for the boxes of one image."""
    file: Array
    """(N,) indexes into `files`."""
    place: Array
    """(N,) each box's line in its file, or its id; below 0, an entry of `places`."""
    names: list[str]
    files: list[str]
    places: list[str]
    rejected: list[Rejected]
    format: str
    split: str
    images: int
    """How many images were read, those without boxes included."""
    image_files: list[str]
    """By image number: the image's path, or the name that its label file gives it, or ""."""
    rejected_images: list[str] = field(default_factory=list)
    """For each of `rejected`, its image as `image_files` would give it, or "" when it has none."""
    faulty_images: int = 0
    """Images of a YOLO dataset that YOLOv5's loader drops or misreads for a row, though their boxes count here."""
    notes: list[str] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.wh)

    def resized(self, img_size: Size = 640, mode: str = "letterbox", tile: Size | None = None) -> Array:
        """(N, 2) box sizes in the pixels of the model's input."""
        return resize(self.wh, self.image_wh, img_size, mode, tile)

    def origin(self, index: int) -> tuple[str, str, str]:
        """The file, place and class of one box."""
        place = place_text(self.format, self.places, self.place[index])
        return self.files[self.file[index]], place, self.names[self.cls[index]]

    def only(self, classes: Sequence[str | int]) -> "Boxes":
        """The boxes of some classes, given by name or by index."""
        wanted = [self._index(name) for name in classes]
        keep = np.isin(self.cls, wanted)
        if not keep.any():
            raise InputError(f"split {self.split} has no valid boxes of classes={list(classes)}")
        note = f"Left out {counted(len(self) - int(keep.sum()), 'box')} of other classes."
        arrays = {key: value[keep] for key, value in vars(self).items() if isinstance(value, np.ndarray)}
        others = set(self.names) - {self.names[index] for index in wanted}
        staying = [index for index, row in enumerate(self.rejected) if row.cls not in others]
        return replace(
            self,
            **arrays,  # type: ignore[arg-type]
            rejected=[self.rejected[index] for index in staying],
            rejected_images=[self.rejected_images[index] for index in staying],
            notes=[*self.notes, note],
        )

    def _index(self, name: str | int) -> int:
        if str(name) in self.names:
            return self.names.index(str(name))
        # Elsewhere a number would be mistaken for the file's own category id.
        if isinstance(name, int) and self.format in ("yolo", "darknet") and 0 <= name < len(self.names):
            return name
        raise InputError(f"classes: the dataset has no {name!r}; it has {', '.join(self.names[:100])}")


def loaded_boxes(*, wh: Array, xy: Array, image_wh: Array, cls: Array, image: Array, names: list[str]) -> Boxes:
    """Valid boxes that come from no file."""
    images = int(image.max()) + 1
    return Boxes(
        wh=wh,
        xy=xy,
        image_wh=image_wh,
        cls=cls,
        image=image,
        file=np.zeros_like(image),
        place=np.arange(len(wh)),
        names=names,
        files=[""],
        places=[],
        rejected=[],
        format="loaded",
        split="train",
        images=images,
        image_files=[""] * images,
    )


@dataclass(frozen=True)
class Data:
    """What a run reads: the boxes to fit on, those of the validation split, and a fingerprint."""

    boxes: Boxes
    held_out: Boxes | None
    fingerprint: str
    others: list[Boxes] = field(default_factory=list)
    """The training and validation splits that are neither of the above. Their class indexes are their own."""
    description: str = ""
    """The path of the data.yaml or darknet .data file that describes the dataset, if there is one."""
    places: dict[str, list[str]] = field(default_factory=dict)
    """Per split, the whole paths of the folders and lists that this file names, unless it gives them so itself."""
    declared_classes: int | None = None
    """The number of classes that the file tells the trainer, if it states one."""


def where_text(file: str, place: str) -> str:
    """a.txt, line 3; a.json, id 7"""
    if not place:
        return file
    return f"{file}, line {place}" if place.isdigit() else f"{file}, {place}"


def place_text(format: str, places: list[str], place: int) -> str:
    """JSON has no lines to speak of, so its boxes go by id or by number."""
    if place < 0:
        return places[-1 - place]
    return {"coco": "id ", "labelme": "shape "}.get(format, "") + str(place)
