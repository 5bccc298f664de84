"""Label files to boxes, and the model file to a description of its head."""

import anchorfit

if __name__ == "__main__":
    anchorfit.run_stage("extract")
