"""`check` with a YOLOv5x checkpoint, beside `check` with its YAML. Needs `make .venv-yolov5` and an idle machine."""

import sys
import tempfile
from copy import deepcopy
from pathlib import Path
from statistics import median

from measure import markdown, process
from peer import yolov5, yolov5_file

RUNS = 7


def main() -> None:
    import torch

    command, config = Path(sys.executable).with_name("anchorfit"), yolov5_file("models/yolov5x.yaml")
    model = yolov5("models.yolo").Model(str(config)).half()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        files = [config, folder / "stripped.pt", folder / "with-ema.pt"]
        torch.save({"model": model}, files[1])
        torch.save({"model": model, "ema": deepcopy(model)}, files[2])
        process([command, "check"], folder)  # compiles
        rounds = [[process([command, "check", f"model={file}"], folder) for file in files] for _ in range(RUNS)]
        seconds = [median(taken for taken, _, _ in runs) for runs in zip(*rounds, strict=True)]
        peaks = [max(peak for _, peak, _ in runs) for runs in zip(*rounds, strict=True)]
        rows = [
            (file.name, f"{file.stat().st_size / 1e6:.0f}", f"{taken:.2f}", f"{taken / seconds[0]:.2f}", f"{peak:.0f}")
            for file, taken, peak in zip(files, seconds, peaks, strict=True)
        ]
    print(markdown(["model", "MB", "seconds", "times the YAML's", "peak MB"], rows))


if __name__ == "__main__":
    main()
