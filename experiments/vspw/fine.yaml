# DINOv2-S with the fine decoder, for a GPU: the frame model of vspw/stream. It has not been tuned on this data.
extends: camvid/fine
model:
  frozen_layers: 0
  drop_path: 0.1
data:
  dataset: vspw
  short_side: 480
  crop: 476
  stride: 406
  scale: [0.5, 2.0]
  batch_size: 16
optimizer:
  lr: 1.0e-3
  encoder_lr: 2.0e-5
  warmup_steps: 500
trainer:
  max_steps: 80000
