"""The parts and sizes of a network. No torch here, so that settings can be read without it."""

from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

Loss = Literal["ae", "pp-single", "pp-mc", "pp-ml"]

SUMMARIES = (
    "min",
    "max",
    "mean",
    "sd",
    "first",
    "last",
    "later mean",
    "recent mean",
    "freshness",
    "log count",
)


class Encoder(BaseModel):
    """The transformer event encoder (TEE)."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    layers: PositiveInt = 2
    heads: PositiveInt = 2
    key_width: PositiveInt = 16
    mark_width: int = Field(default=16, gt=0, multiple_of=2)
    time_width: int = Field(default=16, gt=0, multiple_of=2)
    feed_forward: PositiveInt = 64
    dropout: float = Field(default=0, ge=0, lt=1)
    time_scale: PositiveFloat = 10_000
    time_encoding: Literal["concat", "sum"] = "concat"
    mask_shift: NonNegativeInt = 0
    """w: event j attends to the events up to j − w."""
    norm: Literal["pre", "post"] = "pre"

    @property
    def event_width(self) -> int:
        return self.mark_width + self.time_width


class Architecture(Encoder):
    tee: bool = True
    dam: Literal["light", "paper"] | None = "light"
    loss: Loss | None = "pp-single"
    """How the next event is modelled, if it is."""
    supervised: bool = True
    """Otherwise the outcome head is a probe, which teaches the rest nothing."""

    # Deep attention module (DAM)
    token_width: PositiveInt = 32
    prefix_width: PositiveInt = 16
    pool_heads: PositiveInt = 2
    state_width: PositiveInt = 64

    # Outcome head
    summary_width: NonNegativeInt = 16
    """Units per variable. With 0 the head reads no summaries."""
    summary_dropout: float = Field(default=0.3, ge=0, lt=1)
    static_width: NonNegativeInt = 0
    """With 0 the head reads the static facts as they are."""
    hidden_width: PositiveInt = 64
    head_dropout: float = Field(default=0.2, ge=0, lt=1)

    @model_validator(mode="after")
    def _parts_fit(self) -> Self:
        if self.token_width % self.pool_heads:
            raise ValueError("token_width must be a multiple of pool_heads")
        if not (self.tee or self.dam):
            raise ValueError("a network needs the TEE, the DAM or both")
        if not (self.supervised or self.loss):
            raise ValueError("without the outcome, a network needs a loss for the next event")
        return self


class Sizes(BaseModel):
    """What the data fixes."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    variables: int
    marks: int
    statics: int
    multi_label: bool
    gap: PositiveFloat
    """The mean time between events: the unit in which intensities are learned."""
