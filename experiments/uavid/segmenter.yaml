# ViT-Ti/16 on 4K frames at half their size, for a GPU. A starting point: it has not been tuned on UAVid.
data:
  dataset: uavid
  short_side: 1080
  crop: 768
  stride: 640
  batch_size: 8
optimizer:
  lr: 1.0e-3
  encoder_lr: 1.0e-4
  weight_decay: 0.05
  warmup_steps: 500
trainer:
  max_steps: 20000
