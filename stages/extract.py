"""Label files -> work/boxes, and the model file -> work/model.

DVC runs this every time, since it could notice an edited label only by hashing every image. The
labels are read again only when a file's size or time has changed.
"""

from anchorfit.cli.program import as_program
from anchorfit.detectors.model_files import load_head
from anchorfit.dvc_project.project import home
from anchorfit.dvc_project.stamps import code_stamp
from anchorfit.dvc_project.workspace import keep, save, stage_settings
from anchorfit.plan import make_plan
from anchorfit.stages.extract import READING_KEYS, extract, opened


def main() -> None:
    settings = stage_settings(again=True)
    plan = make_plan(settings, load_head(settings.model, settings.strides, str(home())))
    save("model", plan.head)
    for stage in ("filter", "cluster", "evolve", "validate", "export"):
        save(f"code/{stage}", code_stamp(stage))
    with opened(settings, str(home())) as source:
        keys = [getattr(settings, key) for key in READING_KEYS]
        stamp = repr((code_stamp("extract"), keys, source.stamp()))
        keep("boxes", stamp, lambda: extract(source, settings))


raise SystemExit(as_program(main))
