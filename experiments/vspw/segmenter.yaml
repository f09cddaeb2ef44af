# ViT-Ti/16 on the 480p release, for a GPU. A starting point: it has not been tuned on VSPW.
data:
  dataset: vspw
  short_side: 480
  crop: 480
  stride: 400
  batch_size: 16
optimizer:
  lr: 1.0e-3
  encoder_lr: 1.0e-4
  weight_decay: 0.05
  warmup_steps: 1500
trainer:
  max_steps: 80000
