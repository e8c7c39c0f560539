"""The shapes that can be scored: upright boxes and rotated ones."""
