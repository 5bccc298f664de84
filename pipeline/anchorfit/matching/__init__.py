"""Which cell of which level a trainer tells to predict which box. One module per rule."""
