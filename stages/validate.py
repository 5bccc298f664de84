"""Anchors to scores and the verdict."""

import anchorfit

if __name__ == "__main__":
    anchorfit.run_stage("validate")
