"""A watch: after each append, new stays are compared with a fixed baseline, and what was said is remembered."""
