# DINOv2-S, the DCCAE and the FCN on 4K frames at half their size, for a GPU. It has not been tuned on UAVid.
extends: davis2016/dccae
model:
  frozen_layers: 0
  detail_width: 32
data:
  dataset: uavid
  short_side: 1080
  crop: 518
  stride: 420
  max_class_share: 0.75
  batch_size: 8
optimizer:
  warmup_steps: 500
trainer:
  max_steps: 20000
