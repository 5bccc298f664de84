"""Reading configs that their frameworks would run, without running them."""
