# DINOv2-S with the fine decoder, for a GPU: the frame model of uavid/stream. It has not been tuned on this data.
extends: camvid/fine
model:
  frozen_layers: 0
  drop_path: 0.1
data:
  dataset: uavid
  short_side: 1080
  crop: 770
  stride: 616
  scale: [0.5, 2.0]
  batch_size: 8
optimizer:
  lr: 1.0e-3
  encoder_lr: 2.0e-5
  warmup_steps: 500
trainer:
  max_steps: 20000
