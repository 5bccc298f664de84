"""The `anchorfit` command."""
