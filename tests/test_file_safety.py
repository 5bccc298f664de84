"""The command replaces or deletes only files that it wrote and that are unchanged since."""

from pathlib import Path

import pytest

from anchorfit.core.outputs import written_files
from label_files import images_of, write_csv
from model_texts import MODEL_YAML
from support import cloud, contents, put


def test_the_model_file_and_its_namesakes_are_never_overwritten(cli):
    put("m.yaml", MODEL_YAML)
    put("other/m.yaml", "mine")
    assert "holds the model file" in cli("fit", "model=m.yaml", "out=.")[2]
    assert "is not from anchorfit" in cli("fit", "model=m.yaml", "out=other")[2]
    assert contents(".") == {"m.yaml": MODEL_YAML.encode(), "other/m.yaml": b"mine"}


@pytest.mark.parametrize(
    ("name", "sweep"),
    [("metrics.json", ""), ("sweep.csv", "-m k=6,9"), ("sweep.html", "-m k=6,9"), ("1_k=9/report.html", "-m k=6,9")],
)
def test_a_clash_is_refused_before_the_dataset_is_read(cli, name, sweep):
    put(name, "mine")
    status, _, err = cli("fit", "nowhere", *sweep.split(), "out=.")
    assert (status, f"{name} is not from anchorfit" in err, contents(".")) == (2, True, {name: b"mine"})


def test_a_late_clash_writes_nothing(cli):
    put("out/plots/curve.csv", "mine")
    assert (cli("fit", "gen=0", "out=out")[0], contents()) == (2, {"plots/curve.csv": b"mine"})


def test_an_earlier_run_does_not_make_the_folder_anchorfits(cli):
    assert cli("fit", "gen=0", "out=.")[0] == 0
    put("m.yaml", "mine")
    put("models/m.yaml", MODEL_YAML)
    assert cli("fit", "gen=0", "out=.", "model=models/m.yaml", "k=5")[0] == 0
    assert Path("m.yaml").read_text() == "mine"
    write_csv(".", images_of(cloud(40)))
    labels = Path("labels.csv").replace("classes.csv").read_bytes()
    assert "holds the data file" in cli("fit", "classes.csv", "out=.")[2]
    assert cli("fit", "out=.")[0] == 2
    assert Path("classes.csv").read_bytes() == labels


def test_a_reused_folder_holds_one_run(cli):
    put("m.yaml", MODEL_YAML)
    for number, words in enumerate(["model=m.yaml", "k=5", "-m k=3,6,9", "-m k=6,9", "k=9"]):
        for out in ("out", f"fresh{number}"):
            assert cli("fit", *words.split(), "gen=0", f"out={out}")[0] == 0
        assert contents().keys() == contents(f"fresh{number}").keys()
    assert not list(Path("out").glob("*k=*"))


def test_a_model_in_an_earlier_job_folder_stays(cli):
    put("m.yaml", MODEL_YAML)
    cli("fit", "-m", "gen=0,1", "model=m.yaml", "out=out")
    assert cli("fit", "gen=0", "model=out/1_gen=1/m.yaml", "out=out")[0] == 0
    assert contents("out/1_gen=1").keys() == {"m.yaml"}


def test_check_does_not_mind_what_out_holds(cli):
    put("out/metrics.json", "mine")
    assert cli("check", "gen=0", "out=out")[0] == 1


def test_folders_of_the_first_release_are_reused_and_nothing_is_lost(cli, first_release):
    put("my model.yaml", MODEL_YAML)
    for out, words in (("out", ["model=my model.yaml"]), ("swept", ["-m", "k=6,9"])):
        first_release("anchorfit", "fit", *words, "gen=0", "tracking=none", f"out={out}")
    assert written_files("out") == contents().keys()
    put("out/my model.yaml", "edited")
    put("out/notes.txt", "mine")
    for out, words in (("out", []), ("swept", ["-m", "k=6,9"])):
        before = contents(out)
        status, _, err = cli("fit", *words, "gen=1", f"out={out}")
        assert (status, "0.1.0 wrote are kept in" in err) == (0, True)
        assert set(before.values()) <= set(contents(out).values())
        assert cli("fit", *words, "gen=0", f"out={out}")[::2] == (0, "")
    assert ("notes.txt" in contents(), "my model.yaml" in contents()) == (True, False)
