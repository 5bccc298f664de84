"""work/boxes and work/fit -> work/findings: the scores and the verdict."""

from anchorfit.core.boxes import Data
from anchorfit.dvc_project.workspace import load, run_stage, save
from anchorfit.search.task import Fit
from anchorfit.stages.validate import validate

run_stage(lambda plan: save("findings", validate(load("boxes", Data), load("fit", Fit), plan)))
