# Clips that end in a labelled frame, sized for two CPU cores. For stills, add --data.history synthetic.
baseline:
  experiment: folder/segmenter
model:
  temporal: videosegmenter
data:
  batch_size: 2
optimizer:
  lr: 4.0e-5
  weight_decay: 0.05
  warmup_steps: 20
loss:
  iou_weight: 1.0
trainer:
  max_steps: 200
