# ViT-Ti/16 with the linear decoder, sized for two CPU cores.
model:
  weights: vit_tiny_patch16_224.augreg_in21k_ft_in1k
data:
  dataset: camvid
  short_side: 480
  crop: 256
  stride: [224, 192]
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
