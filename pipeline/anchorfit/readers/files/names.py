"""What the names of files and folders say."""

import os
import re

IMAGE_SUFFIXES = frozenset(
    ["jpg", "jpeg", "jfif", "mpo", "png", "bmp", "tif", "tiff", "dng", "webp", "avif", "gif", "ppm", "pgm"]
)
_PLAIN_WORDS = """
    all ann anno annos annot annotation annotations bbox bboxes boxes coco csv data dataset db det dev eval evaluation
    extra file files full gt holdout image images img imgs instances jpeg json label labeled labelled labels model obj
    output outputs set split tsv txt unlabeled unlabelled v voc xml xmls yolo
"""
_BACKUP_WORDS = "backup backups bak bkp copy old orig original previous prev"
PLAIN_WORDS = frozenset(_PLAIN_WORDS.split())
"""Words that any dataset's paths may have, so they name neither a class nor a subject."""
BACKUP_WORDS = frozenset(_BACKUP_WORDS.split())
_NO_LABELS = re.compile(
    r"(?i)(readme|licen[sc]e|requirements|copying|changelog).*|(.*_)?classes|labels|_darknet|label_?(map|colors|list)"
)


def stem_and_suffix(path: str) -> tuple[str, str]:
    """`a/b.c.JPG` gives ("b.c", "jpg")."""
    stem, dot, suffix = path.rpartition(os.sep)[2].rpartition(".")
    return (stem, suffix.lower()) if dot else (suffix, "")


def folder_of(path: str) -> str:
    return path.rpartition(os.sep)[0]


def utf8(path: str) -> str:
    """A path as text that can be saved and printed, though its bytes be in another encoding."""
    return path if path.isascii() else path.encode(errors="surrogateescape").decode(errors="backslashreplace")


def image_stem(name: str) -> str:
    """The stem of an image as a label file names it: in any folder, with or without a suffix."""
    name = name.strip().replace("\\", "/").rpartition("/")[2]
    stem, dot, suffix = name.rpartition(".")
    return stem if dot and suffix.lower() in IMAGE_SUFFIXES else name


def is_image_name(name: str) -> bool:
    return name.rpartition(".")[2].lower() in IMAGE_SUFFIXES and "." in name


def words_of(name: str) -> list[str]:
    """`instances_valSet2017` gives ["instances", "val", "set"]."""
    return [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[^\W\d_a-zA-Z]+", name)]


def is_side_file(path: str) -> bool:
    """Whether a file's name is that of a README, a list of classes or the like."""
    stem, suffix = stem_and_suffix(path)
    return (stem, suffix) == ("notes", "json") or (suffix == "txt" and bool(_NO_LABELS.fullmatch(stem)))
