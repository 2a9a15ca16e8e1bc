"""Where the time of one `default` training step on P12 goes, in CPU milliseconds."""

import numpy as np

from benchmarks.speed.bench import Bench, save
from benchmarks.speed.stages import Stages
from tee4ehr.model.network import Network
from tee4ehr.training.inputs import Inputs
from tee4ehr.training.inputs.batching import similar_lengths
from tee4ehr.training.inputs.loader import Loader
from tee4ehr.training.loop.fit import repeatable
from tee4ehr.training.loop.optimizer import ClippedAdamW
from tee4ehr.training.loop.step import total_loss
from tee4ehr.training.recipes import PRESETS

STAYS = 3200


def measure(bench: Bench) -> None:
    cohort, recipe, rows = bench.cohort("physionet2012"), PRESETS["default"], np.arange(STAYS)
    inputs, stages = Inputs.fit(cohort, rows), Stages()
    [shard] = Loader(inputs, cohort, rows).shards()
    with repeatable(0) as rng:
        network = Network(recipe.architecture, inputs.sizes)
        optimizer = ClippedAdamW(network.parameters(), recipe.weight_decay)
        for name, part in network.named_children():
            part.register_forward_pre_hook(lambda *_, name=name: stages.enter(name))
        for _ in range(2):  # the first epoch warms up
            stages.stop()
            stages.seconds.clear()
            groups = similar_lengths(shard.stays, recipe.batch_size, rng)
            for group in groups:
                stages.enter("batch")
                batch = shard.for_training(group, recipe.observation_dropout, rng)
                output = network(batch)
                stages.enter("losses")
                loss, _ = total_loss(network, recipe, output, batch)
                stages.enter("backward")
                loss.backward()
                stages.enter("optimizer")
                optimizer.step(recipe.learning_rate)
    seconds = stages.stop()
    seconds["losses"] += seconds.pop("density")
    save("step", {stage: 1000 * spent / len(groups) for stage, spent in seconds.items() if stage})
