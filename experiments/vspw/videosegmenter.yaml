# Clips with a label on every frame. Not tuned on VSPW.
baseline:
  experiment: vspw/segmenter
model:
  temporal: videosegmenter
data:
  batch_size: 8
optimizer:
  lr: 2.0e-4
  weight_decay: 0.05
  warmup_steps: 500
trainer:
  max_steps: 20000
