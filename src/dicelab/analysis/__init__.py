"""The analyses: questions about any game, in its own terms."""
