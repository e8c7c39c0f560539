"""One module for each format, each with a `FORMAT`. They import their parsers only when they read."""
