# StreamSegmenter on the toy data.
extends: davis2016/stream
baseline:
  experiment: toy/fine
