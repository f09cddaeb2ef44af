name: davis2016-stream
description: StreamSegmenter and its controls. Three seeds of the temporal stage share one frame model.
program: vseg
command: ["${env}", "${program}", fit, "${args}"]
method: grid
metric: {name: val/j_mean, goal: maximize}
parameters:
  config: {value: davis2016/stream}
  variant: {values: [frame, average, warped-average, recurrent-no-history, recurrent]}
  baseline.seed: {value: 0}
  seed: {values: [0, 1, 2]}
