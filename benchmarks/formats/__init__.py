"""Made-up exports. Each format has a module with its full `ROWS`, and `write(rows, folder)`."""
