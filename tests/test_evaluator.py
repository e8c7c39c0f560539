"""The tests have moved to tests/training."""

from tests.training.dicts import as_dicts as as_dicts
