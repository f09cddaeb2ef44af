# The thesis's predictor and corrector, sized for two CPU cores. CamVid's train split has one frame a second.
baseline:
  experiment: camvid/segmenter
model:
  temporal: videosegmenter
data:
  history: synthetic
  batch_size: 2
optimizer:
  lr: 4.0e-5
  weight_decay: 0.05
  warmup_steps: 20
loss:
  iou_weight: 1.0
trainer:
  max_steps: 400
