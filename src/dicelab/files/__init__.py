"""Reading and writing files: the article's tables, and the ones that users bring."""
