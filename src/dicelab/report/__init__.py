"""What a run leaves for people to read: a front page, and a page for each notebook."""
