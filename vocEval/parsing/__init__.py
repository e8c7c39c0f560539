"""Bytes to columns, with no idea of boxes."""
