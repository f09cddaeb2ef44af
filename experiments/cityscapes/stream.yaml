# StreamSegmenter, for a GPU. It has not been tuned on this data.
extends: davis2016/stream
baseline:
  experiment: cityscapes/fine
data:
  batch_size: 8
trainer:
  max_steps: 2000
