"""Every setting, declared once. After a change here, run `python tools/generate.py`."""

import difflib
import math
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any

from anchorfit.core.errors import InputError
from anchorfit.core.geometry import RESIZES, Size
from anchorfit.core.rules import ANCHORS, NAMES, PATH, SHARE, SIZE, SWITCH, TEXT, Rule, choice, list_of, number, whole

STAGES = ("extract", "filter", "cluster", "evolve", "validate", "export")
USUAL_THR = 4.0


@dataclass(frozen=True)
class Declaration:
    default: Any
    rule: Rule
    stages: tuple[str, ...]
    """The DVC stages that read the setting. Export need not be named: it logs every setting."""
    meaning: str
    """In Markdown, for the table in docs/settings.md."""
    unset: str | None
    """What null stands for, in that table. None when null is not allowed."""


def setting(default: Any, rule: Rule, stages: tuple[str, ...], meaning: str, unset: str | None = None) -> Any:
    return field(default=default, metadata={"declaration": Declaration(default, rule, stages, meaning, unset)})


_EXTRACT = ("extract",)
_FROM_FILTER = ("filter", "cluster", "evolve", "validate")
_FROM_CLUSTER = ("cluster", "evolve", "validate")
_SEARCH = ("cluster", "evolve")
_EVOLVE = ("evolve",)
_VALIDATE = ("validate",)
_MODELS = "the model's"


@dataclass(frozen=True)
class Settings:
    """The keys of docs/settings.md. None means "from the model" where the model has a say."""

    data: str | None = setting(
        None,
        PATH,
        _EXTRACT,
        "DATA: a folder, zip, data.yaml or label file ([formats](formats.md))",
        unset="a synthetic sample",
    )
    split: str = setting(
        "train",
        TEXT,
        _EXTRACT,
        "the split to fit on: `train`, `val`, `test` or `all`. A dataset without splits is read whole",
    )
    format: str | None = setting(
        None,
        TEXT,
        _EXTRACT,
        "`yolo`, `coco` or another of the [formats](formats.md), for a folder that holds several",
        unset="detected",
    )
    classes: list[str | int] | None = setting(
        None,
        NAMES,
        _EXTRACT,
        "the classes to fit and score on, as `[cat,dog]`. YOLO classes may also go by number",
        unset="all",
    )
    source_size: Size | None = setting(
        None, SIZE, _EXTRACT, "the images' `[w,h]`, for labels that have neither sizes nor images", unset="none"
    )
    keep_difficult: bool = setting(False, SWITCH, _EXTRACT, "keep VOC's `difficult` boxes")
    model: str = setting(
        "yolov5",
        PATH,
        _EXTRACT,
        "a YOLO's preset or model file ([targets](targets.md)), its checkpoint or ONNX export ([trained](trained.md)), "
        "or another detector's preset ([ratios](ratios.md)) or config ([configs](configs.md))",
    )
    hyp: str | None = setting(
        None,
        PATH,
        _EXTRACT,
        "YOLOv5's or YOLOv7's hyperparameter file, for its `anchor_t`, `scale` and `anchors` ([trained](trained.md))",
        unset="none",
    )
    anchors: Any = setting(
        None,
        ANCHORS,
        _EXTRACT,
        "the current anchors in input pixels, as `[10,13,16,...]`. For sizes and ratios, the keys of an anchors.yaml",
        unset=_MODELS,
    )
    strides: list[int] | None = setting(
        None,
        list_of(whole(1).accepts, "[8,16,32]"),
        _EXTRACT,
        "the strides of the levels, as `[8,16,32]`, where the model does not give them",
        unset=_MODELS,
    )
    k: int | None = setting(
        None,
        whole(1),
        _FROM_CLUSTER,
        "the number of a YOLO's anchors, on all levels together, up to 256",
        unset=_MODELS,
    )
    img_size: Size | None = setting(
        None,
        SIZE,
        _FROM_FILTER,
        "the size that you train at: `640` or `[640,384]`. With `short_side`, `800` or `[1333,800]`",
        unset=_MODELS,
    )
    resize: str | None = setting(
        None,
        choice(*RESIZES),
        _FROM_FILTER,
        "how the trainer [resizes](method.md#resizing): `letterbox`, `stretch`, `short_side`, `short_side_floor` "
        "or `none`",
        unset=_MODELS,
    )
    tile: Size | None = setting(
        None,
        SIZE,
        _FROM_FILTER,
        "the size of the pieces, if you cut images up to train. A tile then gives the scale, and caps a box's sides. "
        "Smaller images count as padded to a tile",
        unset="none",
    )
    objective: str | None = setting(
        None,
        choice("ratio", "iou", "levels", "balanced", "recall"),
        _FROM_CLUSTER,
        "what the [search](method.md#the-search) maximises: `levels`, `ratio` or `iou`. "
        "For sizes and ratios, `balanced`, `recall` or `iou`",
        unset=_MODELS,
    )
    thr: float | None = setting(
        None,
        number(lambda value: 1 < value < math.inf, "above 1"),
        _FROM_CLUSTER,
        "a box matches an anchor when both sides are within this factor: YOLOv5's `anchor_t`",
        unset=f"that of `hyp` or the checkpoint, or else {USUAL_THR:g}",
    )
    gen: int = setting(1000, whole(0), _EVOLVE, "the most generations that the search runs; 0 stops after k-means")
    seed: int = setting(0, whole(0), _SEARCH, "the seed of the search's random numbers")
    cluster: str = setting(
        "whiten", choice("whiten", "iou", "normalized"), _SEARCH, "the kind of k-means: `whiten`, `iou` or `normalized`"
    )
    evolve: str = setting(
        "memetic", choice("memetic", "classic"), _EVOLVE, "how the search goes on from there: `memetic` or `classic`"
    )
    min_bpr: float = setting(0.98, SHARE, _FROM_CLUSTER, "the share of boxes that anchors should match")
    min_gain: float | None = setting(
        0.25,
        SHARE,
        _VALIDATE,
        "the gain in [fitness](method.md#how-well-sizes-fit) (for darknet, in mean IoU; for sizes and ratios, in "
        "recall) that is worth new anchors. With `null`, only the boxes matched decide",
        unset="none",
    )
    ceiling: bool = setting(False, SWITCH, _VALIDATE, "for a YOLO, prove a fitness that no `k` anchors can exceed")
    backend: str = setting(
        "numpy",
        choice("numpy", "oneflow"),
        _VALIDATE,
        "the library that computes the fit's scores: `numpy` or `oneflow` ([API](api.md#oneflow))",
    )
    out: str | None = setting(
        None, PATH, (), "the folder for the files. Under DVC it is always `out/`", unset="a new folder in `runs/`"
    )
    tracking: str = setting(
        "mlflow", choice("mlflow", "none"), (), "where `fit` [logs](sweeps.md#mlflow) its run: `mlflow` or `none`"
    )


DECLARED: dict[str, Declaration] = {each.name: each.metadata["declaration"] for each in fields(Settings)}
KEYS = tuple(DECLARED)


def keys_of(stage: str) -> list[str]:
    """The settings that a DVC stage before export reads."""
    return [key for key, declared in DECLARED.items() if stage in declared.stages]


def check(**values: Any) -> None:
    """Refuse the first unknown key or value out of range."""
    for key, value in values.items():
        if key not in DECLARED:
            near = difflib.get_close_matches(key.lower(), KEYS, n=1)
            hint = f"did you mean {near[0]}?" if near else f"the keys are {', '.join(KEYS)}"
            raise InputError(f"unknown key {key}: {hint}")
        declared = DECLARED[key]
        if value is None and declared.unset:
            continue
        if not declared.rule.accepts(value):
            raise InputError(f"{key}={'null' if value is None else value}: {declared.rule.advice}")


def settings_from(values: Mapping[str, Any]) -> Settings:
    """Settings from YAML or command-line values, in which `2017` is a number and `cat` no list."""
    typed = {str(key): DECLARED[key].rule.tidy(value) if key in DECLARED else value for key, value in values.items()}
    check(**typed)
    return Settings(**typed)
