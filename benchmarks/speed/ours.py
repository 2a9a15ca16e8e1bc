"""What `import`, `train` and `evaluate` do, in an empty workspace. Prints one JSON object.

python -m benchmarks.speed.ours FOLDER SPLITS.csv SPLIT
"""

import json
import sys
import tempfile
from pathlib import Path

from benchmarks.speed.stages import Stages
from tee4ehr.analysis.evaluation import evaluate
from tee4ehr.readers import read
from tee4ehr.training.options import Options
from tee4ehr.training.train import train
from tee4ehr.workspace import Workspace


def main(workspace: Workspace, folder: Path, options: Options) -> None:
    stages = Stages()
    stages.enter("reading")
    draft = read(folder)
    stages.enter("storing")
    cohort = workspace.add_cohort("p12", draft)
    model = train(workspace, cohort, "default", options, progress=stages.of_training)
    stages.enter("scoring")
    scores, seconds = evaluate(workspace, model, cohort), stages.stop()
    found = scores.model_dump(include={"auroc", "auprc", "baseline_auroc"})
    print(json.dumps(found | {"cpu_seconds": sum(seconds.values()), "stages": seconds}))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        main(Workspace.open(home), Path(sys.argv[1]), Options(splits=Path(sys.argv[2]), split=sys.argv[3]))
