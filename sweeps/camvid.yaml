name: camvid
description: Decoder and model, sized for a CPU. Three seeds of the video stage share one baseline per decoder.
program: vseg
command: ["${env}", "${program}", fit, "${args}"]
method: grid
metric: {name: val/miou, goal: maximize}
parameters:
  config: {value: camvid/videosegmenter}
  model.decoder: {values: [linear, mask]}
  variant: {values: [frame, no-mse, mse, no-history]}
  baseline.seed: {value: 0}
  seed: {values: [0, 1, 2]}
