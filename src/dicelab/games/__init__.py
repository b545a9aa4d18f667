"""The games: each file turns one set of rules into a table."""
