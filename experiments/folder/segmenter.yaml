# ViT-Ti/16 for a few dozen labelled frames of your own, sized for two CPU cores. Frames of any size are scaled.
model:
  weights: imagenet-224
data:
  dataset: folder
  short_side: 360
  crop: 240
  stride: 200
  scale: [0.75, 1.33]
  photometric: 0.6
  batch_size: 4
optimizer:
  lr: 3.0e-3
  encoder_lr: 2.0e-4
  weight_decay: 0.05
  warmup_steps: 20
loss:
  iou_weight: 1.0
trainer:
  max_steps: 400
