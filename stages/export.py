"""Findings to the files in out/, the summary and one MLflow run."""

import anchorfit

anchorfit.run_stage("export")
