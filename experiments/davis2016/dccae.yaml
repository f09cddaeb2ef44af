# DINOv2-S, the DCCAE and the FCN, trained together on two CPU cores. No mask of a val video is ever an input.
model:
  encoder: dinov2
  patch: 20 # the decoder gets twice the pixels for the same tokens
  frozen_layers: 8
  temporal: dccae
  motion: false # the selector reads the flow
  select: true
  output_smoothing: 0.35
  decoder: colour
  detail_width: 16
  train_encoder: true
  train_decoder: true
data:
  dataset: davis2016
  short_side: 560
  crop: [400, 560]
  scale: [0.72, 1.1] # never below the crop, since padding has no flow
  photometric: 0.8
  max_class_share: 0.99 # the object is a small part of most frames
  history: video
  distractors: 0.4
  clip_length: 2
  batch_size: 2
optimizer:
  lr: 1.0e-3
  encoder_lr: 1.5e-5
  weight_decay: 0.05
  warmup_steps: 30
loss:
  iou_weight: 1.0
  pretrain_share: 0.02
trainer:
  max_steps: 2100
variants:
  no-history: {model.no_history: true}
  no-distractors: {data.distractors: 0}
  fine-decoder: {model.decoder: fine, model.detail_width: 16}
