"""What every reader is given and gives back: raw columns, and the layouts and options that describe them."""
