"""Reaching the files of a dataset, in a folder or in a zip. Nothing here knows a label format."""
