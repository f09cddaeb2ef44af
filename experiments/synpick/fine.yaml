# DINOv2-S with the fine decoder, for a GPU: the frame model of synpick/stream. It has not been tuned on this data.
extends: camvid/fine
model:
  frozen_layers: 0
  drop_path: 0.1
data:
  dataset: synpick
  short_side: 270
  crop: 252
  scale: [0.8, 1.25]
  batch_size: 32
optimizer:
  lr: 1.0e-3
  encoder_lr: 2.0e-5
  warmup_steps: 500
trainer:
  max_steps: 20000
