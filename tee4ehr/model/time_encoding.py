"""Eq. 3."""

import torch
from torch import Tensor


def encode_time(hour: Tensor, width: int, scale: float) -> Tensor:
    """Sine and cosine of `hour / scale^(2i / width)`, along a new last axis."""
    angle = hour[..., None] / scale ** (torch.arange(0, width, 2, device=hour.device) / width)
    return torch.cat([angle.sin(), angle.cos()], dim=-1)
