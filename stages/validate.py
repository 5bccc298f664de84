"""work/boxes and work/fit -> work/findings: the scores and the verdict."""

from anchorfit.boxes import Data
from anchorfit.fronts.workspace import load, run_stage, save
from anchorfit.search.task import Fit
from anchorfit.steps.validate import validate

run_stage(lambda plan: save("findings", validate(load("boxes", Data), load("fit", Fit), plan)))
