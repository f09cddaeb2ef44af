# ViT-Ti/16 with the linear decoder, sized for two CPU cores.
model:
  weights: imagenet-224
data:
  dataset: camvid
  short_side: 360
  crop: 240
  stride: [120, 240]
  scale: [0.75, 1.33]
  photometric: 0.6
  batch_size: 4
optimizer:
  lr: 3.0e-3
  encoder_lr: 2.0e-4
  weight_decay: 0.05
  warmup_steps: 40
loss:
  iou_weight: 1.0
trainer:
  max_steps: 1200
