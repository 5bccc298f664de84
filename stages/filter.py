"""Boxes to the sizes to fit on, in input pixels."""

import anchorfit

anchorfit.run_stage("filter")
