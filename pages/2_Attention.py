from tee4ehr.ui import attention
from tee4ehr.ui.results import require_results
from tee4ehr.ui.selections import selections
from tee4ehr.ui.shell import start_page

results = require_results(start_page("Attention"))

pair = attention.choose_pair(results, selections(results.cohort))
first, second = (attention.side(results, group) for group in pair)
attention.headline(results, first, second)
attention.frequencies(results, first, second)
attention.interactions(results, first, second)
attention.key(results, first, second)
