# Overlays that `--variant NAME` lays over a video experiment. The variant `frame` is the experiment's baseline.
# An experiment can add its own under `variants:`.
mse: {} # the experiment as it is written
no-mse:
  model.mse_weight: 0
no-history: # the same layers, trained and scored on the current frame repeated
  model.mse_weight: 0
  model.no_history: true

# Rows of the thesis's tables, which do not form a grid.
mask-no-mse:
  model.decoder: mask
  model.mse_weight: 0
mask-mse:
  model.decoder: mask
base8-no-mse:
  model.size: base
  model.patch: 8
  model.mse_weight: 0
base-frame:
  model.size: base
  variant: frame

# The parts of the DCCAE. Only `motion` and `full` see optical flow.
fcn:
  model.temporal: null
both: &without-flow {model.motion: false, model.select: false, model.output_smoothing: 0}
autoencoder: {<<: *without-flow, model.cca_weight: 0}
dcca: {<<: *without-flow, model.reconstruction_weight: 0}
high-lambda: {<<: *without-flow, model.reconstruction_weight: 2}
near-pairs: {<<: *without-flow, data.max_gap: 3}
graph: {<<: *without-flow, model.graph: true}
motion: {model.cca_weight: 0, model.reconstruction_weight: 0}
full: {}

# StreamSegmenter and its controls.
recurrent: {model.temporal: recurrent}
recurrent-no-history: {model.temporal: recurrent, model.no_history: true}
average: {model.temporal: average, model.warped: false, model.smoothing: 0.3}
warped-average: {model.temporal: average}
