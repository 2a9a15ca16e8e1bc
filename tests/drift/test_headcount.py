import numpy as np
import pytest

from drift.prepared.headcount import people_in, people_per_level


@pytest.mark.parametrize(("people", "mentions"), [(5, 200), (5000, 40), (5, 0)])
@pytest.mark.parametrize("shape", [(), (2,)])
def test_people_are_counted_as_sets_count_them(people, mentions, shape):
    rng = np.random.default_rng(0)
    person, level = rng.integers(people, size=mentions), rng.integers(-1, 7, size=(*shape, mentions))
    slow = [len(set(person[np.atleast_2d(level == each).any(axis=0)])) for each in range(8)]
    assert people_per_level(level, person, 8).tolist() == slow
    assert people_in(person) == len(set(person))
