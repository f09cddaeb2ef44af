# A one-layer predictor and corrector on the toy frame model.
baseline:
  experiment: toy/segmenter
model:
  temporal: videosegmenter
  predictor_layers: 1
  corrector_layers: 1
data:
  batch_size: 4
optimizer:
  lr: 3.0e-3
  warmup_steps: 20
trainer:
  max_steps: 300
