"""The former place of `read_scored_labels`, until its callers have moved."""

from vocEval.loading.scored_labels import read_scored_labels as read_scored_labels
