from tee4ehr.ui import drift
from tee4ehr.ui.drift_choices import chosen_result, provenance, shows_cohort
from tee4ehr.ui.shell import start_page

page = start_page("Drift", mark=shows_cohort())

data, result = chosen_result(page)
drift.summary(result)
drift.metrics(result)
drift.features(result)
drift.method(result)
provenance(data)
