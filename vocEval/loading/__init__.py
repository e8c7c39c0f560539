"""From raw columns to tables. Every question of images, sets, classes and frames is settled here."""
