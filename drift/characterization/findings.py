"""The tests of step 2."""

from dataclasses import dataclass

from drift.characterization.models import CaseMix, Performance
from drift.options import Options
from drift.prepared import Table
from drift.result import Finding, Verdict


@dataclass(frozen=True)
class OutcomeFindings:
    findings: tuple[Finding, ...] = ()
    """Of the kinds `predictor`, `performance` and `outcome_rate`, the last adjusted for the case mix."""
    predictors: Verdict = "not run"
    case_mix: CaseMix | None = None
    performance: Performance | None = None
    expected_rates: tuple[float | None, ...] | None = None
    """For `Period.expected_rate`. None unless the outcome is an event."""
    summary: tuple[str, ...] = ()
    """A sentence for the summary where crude and adjusted rates disagree."""
    notes: tuple[str, ...] = ()


def outcome_findings(table: Table, options: Options) -> OutcomeFindings:
    """Takes the whole table, less the columns that are set aside."""
    return OutcomeFindings()
