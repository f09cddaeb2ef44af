# Clips from images.mp4 that end in a labelled still. Not tuned on UAVid.
baseline:
  experiment: uavid/segmenter
model:
  temporal: videosegmenter
data:
  batch_size: 4
optimizer:
  lr: 2.0e-4
  weight_decay: 0.05
  warmup_steps: 200
trainer:
  max_steps: 5000
