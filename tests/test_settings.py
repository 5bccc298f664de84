"""Where settings come from, and how their values are read."""

import re
from pathlib import Path

import pytest
import yaml
from hypothesis import example, given
from hypothesis import strategies as st

from anchorfit.core.errors import InputError
from anchorfit.core.settings import DECLARED, KEYS, STAGES, keys_of
from anchorfit.runner.config import Conf, as_settings, project_settings, quoted, session
from anchorfit.runner.plain import plain_settings
from anchorfit.runner.template import conf_folder
from anchorfit.stages.extract import READING_KEYS
from generate import generated
from label_files import images_of, write_coco
from support import ROOT, cloud, put, written

NAMES = ["yes", "no", "on", "010", "10", "1e3", "1000.0", "true", "1_0", "1.10", "null", "2024-05-01", "+1"]


@pytest.mark.parametrize("file", generated())
def test_what_repeats_the_declarations_is_up_to_date(file):
    def without_data(text):  # the README has users set it in a clone
        return re.sub(r"(?m)^data:.*", "", text)

    assert without_data((ROOT / file).read_text()) == without_data(generated()[file]), "run python tools/generate.py"


def test_the_declarations_hold_together():
    for declared in DECLARED.values():
        assert declared.unset if declared.default is None else declared.rule.accepts(declared.default)
        assert set(declared.stages) <= set(STAGES)
    assert set(READING_KEYS) <= set(keys_of("extract"))


def test_params_override_conf_and_the_command_line_both(cli):
    config = (ROOT / "conf/config.yaml").read_text()
    put("conf/config.yaml", config.replace("k: null", "k: 3").replace("seed: 0", "seed: 7"))
    put("params.yaml", "k: 6\nthr: 3\ntrain: {lr: 0.1}\n")
    config = yaml.safe_load(cli("fit", "--cfg", "job", "thr=5")[1])
    assert (config["seed"], config["k"], config["thr"]) == (7, 6, 5)
    put("params.yaml", "kk: 6\n")
    assert "params.yaml: unknown key kk" in cli("fit")[2]


def outcome(settle):
    try:
        return repr(settle())
    except InputError as error:
        return str(error)


@given(
    key=st.sampled_from(KEYS),
    text=st.sampled_from(["null", "true", "6", "2.5", "0.5", "[640,384]", "val", "iou", "inf", "07", "1e3", "True"])
    | st.text("ab01.-/\\ ${}[]é", min_size=1, max_size=5),
)
@example("model", "C:\\my models\\${k}.yaml")
@example("img_size", "[640,384]")
@example("thr", "3")
@example("data", "007")
@example("min_gain", "null")
def test_plain_words_mean_what_they_mean_to_hydra(key, text):
    def composed():
        with session(conf := Conf(str(conf_folder()))):
            return as_settings(conf.compose([quoted(f"{key}={text}")]))

    put("params.yaml", "seed: 4\nthr: 5\n")
    plain = outcome(lambda: plain_settings(None, [f"{key}={text}"]))
    assert plain == "None" or plain == outcome(composed)


@pytest.mark.parametrize(
    "edit", [("seed: 0", "seed: 7"), ("sweep: null", "sweep: grid"), ("  output_subdir:", "  mode: MULTIRUN\n  x:")]
)
def test_an_edited_conf_is_left_to_hydra(edit):
    config = put("conf/config.yaml", (ROOT / "conf/config.yaml").read_text())
    assert plain_settings("d", ["k=6"]).k == 6
    put(config, config.read_text().replace(*edit))
    assert plain_settings("d", ["k=6"]) is None


@pytest.mark.parametrize("path", ["it's", "a\\'b", "C:\\my data\\", "\\\\host\\''"])
def test_a_path_comes_through_hydras_grammar_as_typed(cli, path):
    assert yaml.safe_load(cli("fit", "--cfg", "job", f"out={path}")[1])["out"] == path


def test_a_key_that_was_moved_to_another_file_of_conf_keeps_its_value(cli):
    config = (ROOT / "conf/config.yaml").read_text().replace("seed: 0\n", "").replace("gen: 1000\n", "")
    put("conf/config.yaml", config.replace("  - _self_", "  - mine\n  - _self_"))
    put("conf/mine.yaml", "seed: 7\n")
    config = yaml.safe_load(cli("fit", "--cfg", "job")[1])
    assert (config["seed"], config["gen"]) == (7, 1000)


def test_another_programs_params_are_not_taken(cli):
    put("params.yaml", "k: 6\nlr: 0.1\n")
    _, out, err = cli("fit", "--cfg", "job")
    assert (yaml.safe_load(out)["k"], "was not read" in err) == (None, True)


@pytest.mark.parametrize(
    ("key", "typed", "value"),
    [
        ("seed", "010", 10),
        ("min_gain", "1e-1", 0.1),
        ("ceiling", "yes", True),
        ("data", "2024-05-01", "2024-05-01"),
        ("data", "007", "007"),
        ("data", "~", None),
        ("classes", "no", ["no"]),
        ("classes", "[0, '${k}']", [0, "${k}"]),
        ("classes", f"[{', '.join(NAMES)}]", [10 if name == "10" else name for name in NAMES]),
    ],
)
def test_params_are_yaml_1_2_and_names_stay_as_typed(key, typed, value):
    put("params.yaml", f"{key}: {typed}\n")
    assert getattr(project_settings(), key) == value


@pytest.mark.parametrize(
    ("text", "message"),
    [("k: 6\nk: 9\n", "line 2"), ("k: [6\n", "line 2"), ("- 6\n", "key: value"), ("k: !!python/name:id\n", "line 1")],
)
def test_broken_params_get_one_line(cli, text, message):
    put("params.yaml", text)
    status, _, err = cli("fit")
    assert (status, err.count("\n"), "params.yaml" in err, message in err) == (2, 1, True, True)


def test_class_names_on_the_command_line_stay_as_typed(cli):
    write_coco("d", [image for i, name in enumerate(NAMES) for image in images_of(cloud(20 + i), name)])
    assert cli("fit", "d", "-m", "classes=" + ",".join(f"[{name}]" for name in NAMES), "gen=0", "out=out")[0] == 0
    jobs = sorted(path.parent for path in Path("out").glob("*/metrics.json"))
    assert [written(job)[1]["boxes"] - 20 for job in jobs] == list(range(len(NAMES)))
    for typed, value in (("true", "true"), ("null", None), ("[no, null, 'a,1e3', 2]", ["no", "null", "a,1e3", 2])):
        assert yaml.safe_load(cli("fit", "--cfg", "job", f"classes={typed}")[1])["classes"] == value


def test_a_truth_value_in_conf_is_not_taken_for_a_class_index(cli):
    put("conf/config.yaml", (ROOT / "conf/config.yaml").read_text().replace("classes: null", "classes: [yes]"))
    assert "['yes'," in cli("fit")[2]
