"""One renderer for each output format. All but JSON format the blocks of a Document."""
