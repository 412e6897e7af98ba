"""Every figure in docs/figures.md. Run `python -m benchmarks [NAME...]`."""
