"""The user's own model over the periods, judged on the rows that it never saw."""
