"""From files to the two tables. `readers/` has a file for each format; the rest is what they share."""
