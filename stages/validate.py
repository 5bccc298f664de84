"""Anchors to scores and the verdict."""

import anchorfit

anchorfit.run_stage("validate")
