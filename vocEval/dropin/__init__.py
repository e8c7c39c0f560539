"""One module for each evaluator that people paste into their projects, with its interface."""
