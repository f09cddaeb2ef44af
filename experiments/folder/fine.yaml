# DINOv2-S with the fine decoder, for a few dozen labelled frames of your own: the frame model of folder/stream.
extends: camvid/fine
data:
  dataset: folder
trainer:
  max_steps: 400
