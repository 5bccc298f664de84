"""Centres to evolved anchors."""

import anchorfit

anchorfit.run_stage("evolve")
