"""Label files -> work/boxes, and the model file -> work/model.

DVC runs this every time, since it could notice an edited label only by hashing every image. The
labels are read again only when a file's size or time has changed.
"""

from anchorfit.fronts.cli import reporting_errors
from anchorfit.fronts.config import project_settings
from anchorfit.fronts.project import home
from anchorfit.fronts.stamps import code_stamp, dataset_stamp, is_fresh, mark_fresh
from anchorfit.fronts.workspace import WORK, save
from anchorfit.models.model_files import load_head
from anchorfit.plan import make_plan
from anchorfit.steps.extract import READING_KEYS, extract, opened


def main() -> None:
    settings = project_settings()
    plan = make_plan(settings, load_head(settings.model, settings.strides, str(home())))
    save("model", plan.head)
    for stage in ("filter", "cluster", "evolve", "validate", "export"):
        save(f"code/{stage}", code_stamp(stage))
    with opened(settings, str(home())) as source:
        keys = [getattr(settings, key) for key in READING_KEYS]
        stamp = repr((code_stamp("extract"), keys, dataset_stamp(source)))
        if not is_fresh(WORK / "boxes", stamp):
            save("boxes", extract(source, settings))
            mark_fresh(WORK / "boxes", stamp)


raise SystemExit(reporting_errors(main))
