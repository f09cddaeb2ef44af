# DINOv2-S with the fine decoder, sized for minutes on two CPU cores: the frame model of davis2016/stream.
extends: camvid/fine
model:
  frozen_layers: 6
  detail_width: 16
data:
  dataset: davis2016
  short_side: 224
  crop: [224, 308]
  scale: [0.8, 1.4]
  max_class_share: 0.99 # the object is a small part of most frames
optimizer:
  lr: 6.0e-4
  encoder_lr: 1.0e-5
trainer:
  max_steps: 600
