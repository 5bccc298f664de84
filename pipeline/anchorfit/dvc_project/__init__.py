"""The DVC project that `anchorfit init` makes."""
