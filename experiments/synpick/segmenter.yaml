# The thesis gives no recipe for its SynPick baseline, so this one has the video stage's optimiser, batch and epochs.
data:
  dataset: synpick
  short_side: 135 # SynpickVP's 240x135; the BOP layout is scaled to it
  crop: 128
  stride: 128
  scale: 1
  batch_size: 64
optimizer:
  name: sgd
  lr: 5.0e-3
  min_lr: 1.0e-6
trainer:
  max_epochs: 20
