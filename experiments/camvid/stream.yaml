# StreamSegmenter. Motion is slow here, so the past gets more weight. CamVid's train split has one frame a second.
extends: davis2016/stream
baseline:
  experiment: camvid/fine
model:
  smoothing: 0.7
data:
  history: synthetic
  clip_length: 5
  crop: [196, 252]
trainer:
  max_steps: 200
variants:
  recurrent: {model.temporal: recurrent, model.consistency_weight: 4}
  recurrent-no-history: {model.temporal: recurrent, model.consistency_weight: 4, model.no_history: true}
