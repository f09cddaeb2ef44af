# The thesis's recipe for Cityscapes: 4-frame clips that end in the annotated frame.
baseline:
  experiment: cityscapes/segmenter
model:
  temporal: videosegmenter
  predictor_layers: 6
  corrector_layers: 3
data:
  batch_size: 1
optimizer:
  name: adam
  lr: 5.0e-4
  min_lr: 1.0e-6
trainer:
  max_epochs: 50
