"""Hydra's flags, config groups, callbacks and sweepers, as its manual has them."""

import re
from pathlib import Path

import pytest

from processes import shell
from support import ROOT, put, table, written

CLIMBER = '''
from hydra.core.plugins import Plugins
from hydra.plugins.sweeper import Sweeper


class Climber(Sweeper):
    """Raises k while the objective grows, up to 9."""

    def __init__(self, **_):
        pass

    def setup(self, *, hydra_context, task_function, config):
        self.launcher = Plugins.instance().instantiate_launcher(hydra_context, task_function, config)

    def sweep(self, arguments):
        fixed = [line for line in arguments if not line.startswith("k=")]
        for number, k in enumerate((3, 6, 9)):
            [job] = self.launcher.launch([[*fixed, f"k={k}"]], initial_job_idx=number)
            print("objective", job.return_value)
'''
WATCHER = """
from hydra.experimental.callback import Callback


class Watcher(Callback):
    def on_multirun_start(self, config, **_):
        print("sweep begins")

    def on_job_start(self, config, **_):
        print("job begins with", config.gen)
"""


def test_no_private_module_of_hydras_is_imported():
    assert not [path for path in (ROOT / "pipeline").rglob("*.py") if re.search(r"hydra\._[a-z]", path.read_text())]


@pytest.mark.parametrize(
    ("words", "text"),
    [
        ("--cfg job --resolve seed=${gen}", "seed: 1000"),
        ("--cfg hydra -p hydra.launcher hydra/launcher=joblib", "n_jobs"),
        ("--info searchpath", "Config search path"),
        ("--hydra-help", "--multirun"),
    ],
)
def test_flags_that_ask(words, text):
    assert text in shell("anchorfit", "fit", "tracking=none", *words.split())
    assert not list(Path().iterdir())


def test_no_pickle_is_rerun(cli):
    assert "unrecognized arguments" in cli("fit", "--experimental-rerun", "config.pickle")[2]


def test_a_config_group_of_the_users_is_swept_and_their_multirun_yaml_stays(cli):
    put("multirun.yaml", "mine")
    for name, k in (("few", 3), ("many", 6)):
        put(f"my conf/experiment/{name}.yaml", f"# @package _global_\nk: {k}\n")
    assert cli("fit", "-m", "-cd", "my conf", "+experiment=few,many", "gen=0", "out=out")[0] == 0
    assert [len(written(f"out/{job['folder']}")[0][0]) for job in table("out/sweep.csv")] == [2, 4]
    assert Path("multirun.yaml").read_text() == "mine"


def test_the_jobs_are_those_of_hydras_own_sweeper(cli):
    words = ["-m", "sweep=grid", "seed=range(2)", "gen=0", "thr=choice(5,3)", "img_size=[320,256]"]
    assert cli("fit", *words, "out=ours")[0] == cli("fit", *words, "out=theirs", "hydra.sweep.dir=files")[0] == 0
    assert (len(table("ours/sweep.csv")), Path("files/multirun.yaml").exists()) == (12, True)
    assert table("ours/sweep.csv") == table("theirs/sweep.csv")


def test_callbacks_are_called():
    put("watching.py", WATCHER)
    words = ["-m", "gen=0,1", "tracking=none", "+hydra.callbacks.w._target_=watching.Watcher"]
    said = shell("anchorfit", "fit", *words, PYTHONPATH=f".:{ROOT / 'pipeline'}")
    assert re.findall(".* begins.*", said) == ["sweep begins", "job begins with 0", "job begins with 1"]
    said = shell("anchorfit", "fit", *words, "hydra/launcher=joblib", PYTHONPATH=f".:{ROOT / 'pipeline'}")
    assert said.count("job begins") == 2


def test_another_sweeper_picks_the_jobs_and_is_told_their_fitness():
    put("hydra_plugins/climber.py", CLIMBER)
    words = ["-m", "k=int(interval(3,9))", "gen=0", "hydra.sweeper._target_=hydra_plugins.climber.Climber"]
    said = shell("anchorfit", "fit", *words, "tracking=none", "out=out", PYTHONPATH=f".:{ROOT / 'pipeline'}")
    jobs = table("out/sweep.csv")
    assert [job["k"] for job in jobs] == ["3", "6", "9"]
    assert re.findall(r"objective (\S+)", said) == [job["fitness"] for job in jobs]
    assert "Recommended: take job" in said


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("seed=range(10000000000)", "100,000 jobs"),
        ("thr=interval(2,4)", "cannot be swept"),
        ("tracking=mlflow,none", "cannot be swept"),
    ],
)
def test_a_sweep_that_cannot_run_is_refused(words, message):
    said = shell("anchorfit", "fit", "-m", "tracking=none", words, status=2)
    assert (said.count("\n"), message in said) == (1, True)
