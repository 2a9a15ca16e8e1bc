"""Today's speed beside that of an earlier checkout."""
