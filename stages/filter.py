"""Boxes to the sizes to fit on, in input pixels."""

import anchorfit

if __name__ == "__main__":
    anchorfit.run_stage("filter")
