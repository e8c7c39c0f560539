"""A file for each question about a score. Each answer is a function of the matches, and a typed result."""
