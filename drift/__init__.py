"""Did a table drift, what changed, when and why."""
