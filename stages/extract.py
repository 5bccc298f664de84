"""Label files to boxes, and the model file to a description of its head."""

import anchorfit

anchorfit.run_stage("extract")
