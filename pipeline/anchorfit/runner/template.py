"""The project files that ship with the package, and the conf/ that is in effect."""

from pathlib import Path

from anchorfit.core.files import SMALL_FILE, read_text


def template() -> Path:
    """The folder with conf/, stages/, dvc.yaml and params.yaml: the checkout, or the wheel's copy."""
    package = Path(__file__).parents[1]
    installed = package.with_name("anchorfit_project")
    return installed if installed.is_dir() else package.parents[1]


def conf_folder() -> Path:
    """./conf in an anchorfit project; elsewhere, where ./conf may be another program's, our own."""
    own = Path("conf/config.yaml").absolute()
    ours = own.is_file() and "anchorfit_params" in read_text(str(own), SMALL_FILE)
    return own.parent if ours else template() / "conf"
