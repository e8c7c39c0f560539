"""Where things are: the sets, the images and the class lists of a data set."""
