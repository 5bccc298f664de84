"""Centres to evolved anchors."""

import anchorfit

if __name__ == "__main__":
    anchorfit.run_stage("evolve")
