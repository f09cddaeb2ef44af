# The thesis's recipe for SynPick: clips that do not overlap, with a label on every frame.
baseline:
  experiment: synpick/segmenter
model:
  temporal: videosegmenter
  predictor_layers: 8
  corrector_layers: 2
data:
  clip_every: 4
optimizer:
  name: sgd
  lr: 5.0e-3
  min_lr: 1.0e-6
trainer:
  max_epochs: 20
