"""Long and wide tables."""
