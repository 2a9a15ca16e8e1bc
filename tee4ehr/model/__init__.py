"""The network, on tensors alone."""
