"""One folder per family of detectors. Other code sees only `detector.Detector`, which `table` hands out."""
