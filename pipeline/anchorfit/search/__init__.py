"""The search for anchors: binning, clustering, evolution and the ceiling."""
