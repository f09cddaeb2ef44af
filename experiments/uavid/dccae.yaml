# DINOv2-S, the DCCAE and the FCN on 4K frames at half their size, for a GPU. It has not been tuned on UAVid.
model:
  encoder: dinov2
  temporal: dccae
  decoder: fine
  train_encoder: true
  train_decoder: true
data:
  dataset: uavid
  short_side: 1080
  crop: 518
  stride: 420
  scale: [0.7, 1.3]
  photometric: 0.8
  history: video
  clip_length: 2
optimizer:
  lr: 6.0e-4
  encoder_lr: 1.0e-5
  weight_decay: 0.05
  warmup_steps: 500
loss:
  iou_weight: 1.0
  pretrain_share: 0.05
trainer:
  max_steps: 20000
variants:
  no-history: {model.no_history: true}
