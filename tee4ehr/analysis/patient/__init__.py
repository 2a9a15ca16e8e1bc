"""One patient as of an hour: who was like them, why, and what may come next."""
