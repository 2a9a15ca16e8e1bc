"""Step 1: how far each period lies from its reference, against what chance alone gives."""

from drift.detection.timeline import detect

__all__ = ["detect"]
