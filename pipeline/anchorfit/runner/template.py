"""The project files that ship with the package."""

from pathlib import Path


def template() -> Path:
    """The folder with conf/, stages/, dvc.yaml and params.yaml: the checkout, or the wheel's copy."""
    package = Path(__file__).parents[1]
    installed = package.with_name("anchorfit_project")
    return installed if installed.is_dir() else package.parents[1]
