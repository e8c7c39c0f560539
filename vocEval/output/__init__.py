"""Text, JSON, CSV, pickles, plots and the report. They show numbers and compute none."""
