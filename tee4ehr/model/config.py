"""The sizes of a network. No torch here, so that settings can be read without it."""

from pydantic import BaseModel, ConfigDict, Field, PositiveFloat, PositiveInt, model_validator


class Architecture(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    # Transformer event encoder (TEE)
    layers: PositiveInt = 2
    heads: PositiveInt = 4
    key_width: PositiveInt = 8
    mark_width: PositiveInt = 16
    time_width: int = Field(default=16, gt=0, multiple_of=2)
    feed_forward: PositiveInt = 64
    dropout: float = Field(default=0.1, ge=0, lt=1)
    time_scale: PositiveFloat = 10_000

    # Deep attention module (DAM)
    token_width: PositiveInt = 64
    prefix_width: PositiveInt = 16
    pool_heads: PositiveInt = 4
    state_width: PositiveInt = 64

    # Outcome head
    hidden_width: PositiveInt = 64
    head_dropout: float = Field(default=0.3, ge=0, lt=1)

    @model_validator(mode="after")
    def _heads_divide_the_token(self) -> "Architecture":
        if self.token_width % self.pool_heads:
            raise ValueError("token_width must be a multiple of pool_heads")
        return self

    @property
    def event_width(self) -> int:
        return self.mark_width + self.time_width


class Sizes(BaseModel):
    """What the data fixes."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    variables: int
    marks: int
    statics: int


SUMMARIES = ("min", "max", "mean", "first", "last", "later mean", "log count")
