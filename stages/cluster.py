"""Sizes to k-means centres."""

import anchorfit

if __name__ == "__main__":
    anchorfit.run_stage("cluster")
