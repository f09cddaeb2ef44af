# StreamSegmenter. The average has no weights, so the sections after `model` serve the variant `recurrent`.
baseline:
  experiment: davis2016/fine
model:
  temporal: average
data:
  batch_size: 1
optimizer:
  lr: 1.0e-2
loss:
  iou_weight: 1.0
trainer:
  max_steps: 250
