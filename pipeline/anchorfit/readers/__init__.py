"""Label files in, `Boxes` out. A format is one module, and one line in `formats.FORMATS`."""
