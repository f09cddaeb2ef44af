# StreamSegmenter. The average has no weights, so the sections after `model` serve the variant `recurrent`.
baseline:
  experiment: camvid/fine
model:
  temporal: average
  smoothing: 0.7
data:
  history: synthetic
  clip_length: 5
  crop: [196, 252]
  batch_size: 1
optimizer:
  lr: 1.0e-2
loss:
  iou_weight: 1.0
trainer:
  max_steps: 200
