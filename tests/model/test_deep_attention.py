import pytest
import torch

from tee4ehr.model.time_encoding import encode_time
from tests.made_up import random_draft, stored, untrained, whole_batch


def obvious(module, hours, variables, values, until):
    """Eq. 7 to 9 for one stay, one observation at a time, with a plain softmax."""
    tokens = [
        torch.relu(
            module.bias[variable]
            + module.slope[variable] * value
            + module.bend[variable] * value.abs()
            + module.time(encode_time(hour, 16, module.time_scale))
        )
        for hour, variable, value in zip(hours, variables, values, strict=True)
        if hour <= until
    ]
    if not tokens:
        return module.output(torch.zeros(64))
    tokens, hours = torch.stack(tokens), hours[hours <= until]
    prefixes = torch.stack([tokens[hours <= hour].mean(dim=0) for hour in hours])
    weights = (4 * torch.tanh((module.own_score(tokens) + module.prefix_score(prefixes)) / 4)).softmax(dim=0)
    heads = module.channels(tokens).chunk(4, dim=1)
    return module.output(torch.cat([weights[:, index] @ head for index, head in enumerate(heads)]))


@pytest.mark.parametrize("seed", range(3))
@torch.no_grad()
def test_the_packed_module_equals_the_obvious_one(tmp_path_factory, seed):
    cohort = stored(random_draft(seed), tmp_path_factory)
    inputs, network = untrained(cohort)
    module, batch = network.deep_attention, whole_batch(inputs, cohort, (48.0, 20.0))
    module.own_score.weight *= 10
    packed = module(batch, torch.cat([batch.readout_moment, batch.event_moment], dim=1))

    for stay in range(len(cohort)):
        own = batch.slot // batch.moment_hour.shape[1] == stay
        observed = batch.moment_hour.flatten()[batch.slot[own]], batch.variable[own], batch.value[own]
        for place, until in enumerate([48, 20, *batch.event_hour[stay, : batch.events[stay]]]):
            torch.testing.assert_close(packed[stay, place], obvious(module, *observed, until))
