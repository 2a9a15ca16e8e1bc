"""Step 2: the outcome, and what goes with it, over time.

`views.characterize` describes and `findings.outcome_findings` tests. Their results are in `models`,
which is light to import, so nothing is imported here.
"""
