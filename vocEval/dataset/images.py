"""Tell which image a name in a file stands for."""

from vocEval.loading.images import ImageFinder as ImageFinder
