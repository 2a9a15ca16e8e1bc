"""The event decoder (eq. 10 to 12): what follows a state, as curves over the time since."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import softplus

NODES, WEIGHTS = (torch.from_numpy(part / 2).float() for part in np.polynomial.legendre.leggauss(8))


@dataclass(frozen=True)
class Curves:
    """x(t) = μ + (η − μ) exp(−γ t), each (N, C). The intensity is λ(t) = softplus(x(t))."""

    mu: Tensor
    eta: Tensor
    gamma: Tensor

    def at(self, time: Tensor) -> Tensor:
        """x at a time per curve, (N,) → (N, C), or at several, (K, N) → (K, N, C)."""
        return self.mu + (self.eta - self.mu) * torch.exp(-self.gamma * time[..., None])

    def log_intensity(self, time: Tensor) -> Tensor:
        x = self.at(time)
        return torch.where(x < -15, x, softplus(x.clamp(min=-15)).log())

    def integral(self, time: Tensor) -> Tensor:
        """∫λ from 0 to `time`, (N, C).

        Nodes spread over the time would miss a spike at its start, and training would learn to hide one there.
        So λ's limit is integrated exactly, and the rest by Gauss–Legendre over u = exp(−γ t), where it is smooth.
        """
        limit = softplus(self.mu)
        span = -torch.expm1(-self.gamma * time[:, None])  # u runs from 1 − span to 1
        u = 1 - span * (0.5 + NODES.to(span)[:, None, None])  # (nodes, N, C)
        excess = (softplus(self.mu + (self.eta - self.mu) * u) - limit) / u
        return limit * time[:, None] + span / self.gamma * (WEIGHTS.to(span)[:, None, None] * excess).sum(
            dim=0
        )


class Decoder(nn.Module):
    """μ and η are linear: through the paper's gelu, no intensity could fall below 0.61. γ is positive."""

    def __init__(self, width: int, curves: int, start: float = 0.0) -> None:
        super().__init__()
        self.linear, self.start = nn.Linear(width, 3 * curves), start

    def forward(self, state: Tensor) -> Curves:
        mu, eta, gamma = self.linear(state).chunk(3, dim=-1)
        return Curves(mu + self.start, eta + self.start, softplus(gamma) + 1e-4)
