# ViT-Ti/16 on nearly whole frames, sized for two CPU cores. No mask of a val video is ever an input.
model:
  weights: imagenet-224
data:
  dataset: davis2016
  short_side: 256
  crop: [256, 448]
  scale: [0.75, 1.33]
  photometric: 0.6
  max_class_share: 0.99 # the object is a small part of most frames
  batch_size: 2
optimizer:
  lr: 1.0e-3
  encoder_lr: 5.0e-5
  weight_decay: 0.05
  warmup_steps: 40
loss:
  iou_weight: 1.0
trainer:
  max_steps: 1200
