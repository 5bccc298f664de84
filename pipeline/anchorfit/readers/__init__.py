"""Label files in, `Boxes` out. A format is one module in `labels`, a signature, and a line in `formats.FORMATS`."""
