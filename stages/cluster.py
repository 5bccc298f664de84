"""Sizes to k-means centres."""

import anchorfit

anchorfit.run_stage("cluster")
