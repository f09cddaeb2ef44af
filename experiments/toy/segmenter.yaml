# A two-layer ViT from random weights, for the data of `vseg data toy`. It trains in seconds.
model:
  size: micro
  patch: 8
  drop_path: 0
data:
  dataset: toy
  crop: [64, 96]
  scale: 1
  photometric: 0.2
  batch_size: 8
optimizer:
  lr: 3.0e-3
  warmup_steps: 20
trainer:
  max_steps: 300
