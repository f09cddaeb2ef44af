name: camvid-stream
description: StreamSegmenter and its controls. Three seeds of the temporal stage share one frame model.
program: vseg
command: ["${env}", "${program}", fit, "${args}"]
method: grid
metric: {name: val/miou, goal: maximize}
parameters:
  config: {value: camvid/stream}
  variant: {values: [frame, average, warped-average, recurrent-no-history, recurrent]}
  baseline.seed: {value: 0}
  seed: {values: [0, 1, 2]}
