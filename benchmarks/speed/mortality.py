"""How soon `default` passes the best of PyPOTS's classifiers, as `pypots` measured them."""

from benchmarks.speed.bench import SPLIT, Bench, save, saved
from benchmarks.speed.stages import Stages
from drift.progress import silent
from tee4ehr.analysis.embeddings import embed_rows
from tee4ehr.analysis.evaluation import scored_rows
from tee4ehr.training import metrics
from tee4ehr.training.options import Options
from tee4ehr.training.recipes import PRESETS
from tee4ehr.training.train import train


def measure(bench: Bench) -> None:
    """Takes the fewest epochs that pass every peer on the validation stays, and scores the test stays once."""
    cohort, tried = bench.cohort("physionet2012"), []
    to_pass = max(peer["val_auroc"] for key, peer in saved().items() if key.startswith("pypots/"))
    for epochs in range(1, PRESETS["default"].epochs + 1):
        options = Options(epochs=epochs, splits=bench.splits, split=SPLIT, settings={"baseline": False})
        stages = Stages()
        model = train(bench.workspace, cohort, "short", options, force=True, progress=stages.of_training)
        seconds = {stage: spent for stage, spent in stages.stop().items() if stage != "start"}
        tried.append(model.card.history[model.card.chosen_epoch - 1].auroc)
        if tried[-1] > to_pass:
            break
    rows = scored_rows(model, cohort)
    truth, risk = cohort.outcomes[rows], embed_rows(model, cohort, rows, None, silent)["risk"]
    scores = {"auroc": metrics.auroc(truth, risk), "auprc": metrics.auprc(truth, risk)}
    save("mortality", {"epochs": epochs, "val_auroc_by_epochs": tried, **scores, "cpu_seconds": seconds})
