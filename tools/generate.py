"""Writes whatever repeats the declarations in core/settings.py. Run it after changing one."""

import json
import re
from pathlib import Path
from typing import Any

from anchorfit.core.settings import DECLARED, STAGES, Declaration, keys_of
from anchorfit.dvc_project.workspace import KEY_METRICS, RESULTS, WORK

ROOT = Path(__file__).parents[1]

READS = {
    "filter": ["boxes"],
    "cluster": ["sizes"],
    "evolve": ["sizes", "centres"],
    "validate": ["sizes", "fit"],
    "export": ["boxes", "findings"],
}
"""The work files that each stage after extract loads, besides the model."""
WRITES = {
    "extract": [f"{WORK}/boxes: {{persist: true}}", f"{WORK}/model", f"{WORK}/code"],
    "filter": [f"{WORK}/sizes"],
    "cluster": [f"{WORK}/centres"],
    "evolve": [f"{WORK}/fit"],
    "validate": [f"{WORK}/findings"],
    "export": [
        f"{RESULTS}: {{persist: true}}  # so DVC never takes it from the run cache, which would leave out/ behind"
    ],
}

CONFIG = """\
# The defaults. params.yaml overrides them, a named sweep that, and the command line all three.
defaults:
  - _self_
  - anchorfit_params  # params.yaml and DATA
  - sweep: null
  - override hydra/hydra_logging: none
  - override hydra/job_logging: none

{settings}

hydra:  # `out` says where files go, so Hydra writes none
  output_subdir: null
  run: {{dir: .}}
  sweep: {{dir: ., subdir: .}}
  job: {{chdir: false}}
"""

PIPELINE = """\
# DVC deletes and restores a stage's outputs, so they all lie in .anchorfit/, and out/ gets a copy of
# {results}. Let your own stages depend on the files in {results}.
# {work}/code is a digest of the anchorfit package, wherever that is installed.
stages:
{stages}
plots:
  - {results}/plots/density.svg
  - {results}/plots/levels.svg
  - {results}/plots/widths.svg
  - {results}/plots/heights.svg
  - {results}/plots/curve.csv: {{x: generation, y: objective, title: The search}}
"""


def spelled(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value)


def config() -> str:
    return CONFIG.format(settings="\n".join(f"{key}: {spelled(each.default)}" for key, each in DECLARED.items()))


def params() -> str:
    lines = ["# Settings for `dvc repro`, and for `anchorfit` run in this folder. DVC needs every key to stay."]
    for key, declared in DECLARED.items():
        meaning = re.sub(r" \(\[\w+]\(.*?\)\)|\[(\w+)]\(.*?\)|`", r"\1", declared.meaning)
        if declared.default is None:
            meaning += f" (null: {declared.unset})"
        if key != "out":
            lines.append(f"{key}: {spelled(declared.default)}  # {meaning}")
    return "\n".join([*lines, ""])


def stage(name: str) -> str:
    lines = [f"cmd: python stages/{name}.py"]
    deps = [f"stages/{name}.py", "conf"]
    if name == "extract":
        lines.append("always_changed: true")
    else:
        deps += [f"{WORK}/{file}" for file in ("code", "model", *READS[name])]
    lines += ["deps:", *(f"  - {dep}" for dep in deps)]
    if name == "export":
        lines += ["params:", "  - params.yaml:  # every key is logged"]
    else:
        lines.append(f"params: [{', '.join(keys_of(name))}]")
    lines += ["outs:", *(f"  - {out}" for out in WRITES[name])]
    if name == "export":
        lines += ["metrics:", f"  - {KEY_METRICS}: {{cache: false}}"]
    return "\n    ".join([f"  {name}:", *lines])


def pipeline() -> str:
    return PIPELINE.format(stages="\n".join(map(stage, STAGES)), work=WORK, results=RESULTS)


def row(key: str, declared: Declaration) -> str:
    default = declared.unset if declared.default is None else f"`{spelled(declared.default)}`"
    return f"| `{key}` | {default} | {declared.meaning} |\n"


def manual() -> str:
    """The page as it is, with a new table of keys."""
    head = "| key | default | meaning |\n| --- | --- | --- |\n"
    before, after = (ROOT / "docs/settings.md").read_text().split(head)
    rows = "".join(row(key, declared) for key, declared in DECLARED.items())
    return before + head + rows + re.sub(r"\A(\|.*\n)*", "", after)


def generated() -> dict[str, str]:
    return {"conf/config.yaml": config(), "params.yaml": params(), "dvc.yaml": pipeline(), "docs/settings.md": manual()}


if __name__ == "__main__":
    for file, text in generated().items():
        (ROOT / file).write_text(text)
