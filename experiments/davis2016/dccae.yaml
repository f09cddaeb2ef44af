# DINOv2-S, the DCCAE and the FCN, trained together on two CPU cores. No mask of a val video is ever an input.
model:
  encoder: dinov2
  frozen_layers: 6
  temporal: dccae
  decoder: fine
  detail_width: 16
  train_encoder: true
  train_decoder: true
data:
  dataset: davis2016
  short_side: 308
  crop: [280, 392]
  scale: [0.7, 1.3]
  photometric: 0.8
  max_class_share: 0.99 # the object is a small part of most frames
  history: video
  clip_length: 2
  batch_size: 2
optimizer:
  lr: 6.0e-4
  encoder_lr: 1.0e-5
  weight_decay: 0.05
  warmup_steps: 30
loss:
  iou_weight: 1.0
  pretrain_share: 0.05
trainer:
  max_steps: 2000
