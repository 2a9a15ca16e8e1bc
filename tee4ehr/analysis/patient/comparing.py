"""Two models' neighbors for one patient, as in Figure 3 of the TEE4EHR paper."""

from dataclasses import replace

from drift.errors import InputError
from tee4ehr.analysis.patient.answer import Answer, answer
from tee4ehr.analysis.patient.pool import Pool


def rival_answer(first: Answer, rival: Pool) -> Answer:
    """The same search, at the same hour, in the whole of another model's embedding."""
    if rival.hour != first.pool.hour:
        raise InputError(
            f"The model '{rival.model.name}' reads only {rival.hour:g} hours. Compare at that hour or earlier."
        )
    return answer(rival, first.patient, replace(first.search, match="both"))
