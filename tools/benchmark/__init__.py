"""The benchmark. Run it from the repository with `python -m tools.benchmark --help`."""
