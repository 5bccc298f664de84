"""Findings to the files in out/, the summary and one MLflow run."""

import anchorfit

if __name__ == "__main__":
    anchorfit.run_stage("export")
