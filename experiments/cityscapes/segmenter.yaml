# Segmenter's own Cityscapes recipe, with ViT-Ti/16 and the linear decoder: the baseline of the thesis.
data:
  dataset: cityscapes
  crop: 768
  stride: 512
  batch_size: 8
optimizer:
  name: sgd
  lr: 0.01
  min_lr: 1.0e-5
trainer:
  max_epochs: 216
