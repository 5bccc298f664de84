"""One module for each label format, and the parsing that they share."""
