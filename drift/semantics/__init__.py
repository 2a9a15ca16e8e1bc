"""Step 3: which codes and attributes moved toward the outcome, and away from it.

`views.semantics` describes, `findings.semantic_findings` tests and `explorer.Explorer` answers questions.
The results are in `models`, which is light to import, so nothing is imported here.
"""
