"""Our speed beside the peers', as docs/performance.md reports it."""
