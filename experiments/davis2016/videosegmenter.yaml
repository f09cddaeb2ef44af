# Clips with a label on every frame, sized for two CPU cores.
baseline:
  experiment: davis2016/segmenter
model:
  temporal: videosegmenter
data:
  batch_size: 1
optimizer:
  lr: 4.0e-5
  weight_decay: 0.05
  warmup_steps: 20
loss:
  iou_weight: 1.0
trainer:
  max_steps: 300
