# StreamSegmenter with the learned module, on real clips.
baseline:
  experiment: davis2016/fine
model:
  temporal: recurrent
  consistency_weight: 1.0
data:
  batch_size: 1
optimizer:
  lr: 1.0e-2
loss:
  iou_weight: 1.0
trainer:
  max_steps: 250
