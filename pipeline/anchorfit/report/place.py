"""Where a run is, for its user."""

import os
from dataclasses import dataclass

_DATASET_FILES = (".yaml", ".yml", ".data", ".json", ".xml", ".csv", ".tsv", ".txt")


@dataclass(frozen=True)
class Place:
    """Absolute paths, since a sweep's worker or a queued DVC experiment runs in another folder."""

    home: str
    """The folder that the paths in the settings start from."""
    out: str


def dataset_name(data: str | None, home: str) -> str:
    """A folder's or a zip's name. A label file or data.yaml is named with its folder, as all have much the same."""
    if data is None:
        return "sample"
    folder, name = os.path.split(os.path.abspath(os.path.join(home, os.path.expanduser(data))))
    return f"{os.path.basename(folder)}/{name}" if name.lower().endswith(_DATASET_FILES) else name
