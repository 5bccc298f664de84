"""Models: where current anchors come from, and where fitted ones go."""
