"""Make Wine's clock tick as slowly as Windows' does. Dask does not start until it has read the same time twice."""

import functools
import time

TICK = 1 / 64

time.time = functools.partial(lambda exact: exact() // TICK * TICK, time.time)
