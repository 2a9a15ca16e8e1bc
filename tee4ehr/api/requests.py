"""What a page can ask of a background job. The job's process reads the request, and answers it through the API.

An answer may be a few words for the page to show. They are stored with the progress, so they name no patient.
"""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, TypeAdapter

from drift.progress import Progress, part
from tee4ehr.analysis.monitoring.requests import Request as DriftQuestion
from tee4ehr.api.study import Study
from tee4ehr.api.workspace import Workspace
from tee4ehr.readers import ImportOptions
from tee4ehr.training.options import Options
from tee4ehr.workspace.jobs import Work
from tee4ehr.workspace.store import Sources

NOT_PREPARED = "The model is stored, but its results couldn't be prepared. Try that again on the Patient map."


class DownloadRequest(Work):
    kind: Literal["download"] = "download"
    source: str
    whole = False  # The files stay for another try.

    def answer(self, workspace: Workspace, progress: Progress) -> None:
        workspace.download(self.source, progress=progress)


class ImportRequest(Work):
    kind: Literal["import"] = "import"
    path: Path
    name: str
    options: ImportOptions = ImportOptions()

    @property
    def subject(self) -> Sources:
        return {"cohort": self.name}

    def answer(self, workspace: Workspace, progress: Progress) -> None:
        workspace.import_data(self.path, self.name, progress=progress, **self.options.given)


class AppendRequest(Work):
    kind: Literal["append"] = "append"
    path: Path
    cohort: str
    options: ImportOptions = ImportOptions()
    whole = False  # It is one step, on the records where they lie.
    commits_itself = True

    def answer(self, workspace: Workspace, progress: Progress) -> str:
        done = workspace.append(self.path, self.cohort, progress=progress, **self.options.given)
        left_out = "; ".join(f"{reason} ({rows:,})" for reason, rows in done.dropped.items())
        return done.sentence() + f" Rows left out: {left_out}." * bool(left_out)


class TrainRequest(Work):
    """A new model, with all that the pages show of it."""

    kind: Literal["train"] = "train"
    cohort: str
    name: str
    options: Options = Options()

    @property
    def subject(self) -> Sources:
        return {"cohort": self.cohort, "model": self.name}

    def answer(self, workspace: Workspace, progress: Progress) -> str:
        model = workspace.train(self.cohort, self.name, progress=part(progress, 0, 0.7), **dict(self.options))
        return _prepared(workspace.study(model, self.cohort), part(progress, 0.7, 1))


class AdaptRequest(Work):
    """Likewise, from another model."""

    kind: Literal["adapt"] = "adapt"
    model: str
    cohort: str
    name: str
    where: tuple[str, ...] = ()
    test: tuple[str, ...] = ()

    @property
    def subject(self) -> Sources:
        return {"cohort": self.cohort, "model": self.name}

    def answer(self, workspace: Workspace, progress: Progress) -> str:
        parent = workspace.study(self.model, self.cohort)
        adapted = parent.adapt(self.name, where=self.where, test=self.test, progress=part(progress, 0, 0.7))
        return _prepared(adapted.study, part(progress, 0.7, 1))


def _prepared(study: Study, progress: Progress) -> str:
    try:
        study.prepare(processes="auto", progress=progress)
    except Exception:  # No error is worth the new model. Preparing it again tells the reason.
        return NOT_PREPARED
    return ""


class PrepareRequest(Work):
    kind: Literal["prepare"] = "prepare"
    model: str
    cohort: str
    umap: bool = False

    @property
    def subject(self) -> Sources:
        return {"cohort": self.cohort, "model": self.model}

    def answer(self, workspace: Workspace, progress: Progress) -> None:
        workspace.study(self.model, self.cohort).prepare(processes="auto", umap=self.umap, progress=progress)


class EvaluateRequest(Work):
    kind: Literal["evaluate"] = "evaluate"
    model: str
    cohort: str

    def answer(self, workspace: Workspace, progress: Progress) -> None:
        workspace.study(self.model, self.cohort).evaluate(progress=progress)


class AnotherSeedRequest(Work):
    """The model is trained again, to see whether its attention stays the same."""

    kind: Literal["another seed"] = "another seed"
    model: str
    cohort: str

    def answer(self, workspace: Workspace, progress: Progress) -> None:
        workspace.study(self.model, self.cohort).check_attention(another_seed=True, progress=progress)


class DriftRequest(Work):
    kind: Literal["drift"] = "drift"
    question: DriftQuestion
    whole = False  # The page shows the first steps while the last goes on.

    def answer(self, workspace: Workspace, progress: Progress) -> None:
        self.question.answer(workspace, progress)


class WatchRequest(Work):
    kind: Literal["watch"] = "watch"
    model: str
    cohort: str
    baseline: str | None = None
    whole = False  # It is one step, on the file where it lies.

    def answer(self, workspace: Workspace, progress: Progress) -> None:
        workspace.study(self.model, self.cohort).watch(baseline=self.baseline, progress=progress)


Request = (
    DownloadRequest
    | ImportRequest
    | AppendRequest
    | TrainRequest
    | AdaptRequest
    | PrepareRequest
    | EvaluateRequest
    | AnotherSeedRequest
    | DriftRequest
    | WatchRequest
)


def read_request(stored: bytes) -> Request:
    adapter: TypeAdapter[Request] = TypeAdapter(Annotated[Request, Field(discriminator="kind")])
    return adapter.validate_json(stored)
