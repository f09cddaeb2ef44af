# DINOv2-S with the fine decoder, on whole frames, sized for two CPU cores: the frame model of camvid/stream.
model:
  encoder: dinov2
  frozen_layers: 4
  decoder: fine
data:
  dataset: camvid
  short_side: 360
  crop: 252
  scale: [0.7, 1.5]
  photometric: 0.6
  batch_size: 4
optimizer:
  lr: 1.5e-3
  encoder_lr: 4.0e-5
  weight_decay: 0.05
  warmup_steps: 40
loss:
  iou_weight: 1.0
trainer:
  max_steps: 1600
