name: toy
description: Decoder and model on the toy data, in minutes.
program: vseg
command: ["${env}", "${program}", fit, "${args}"]
method: grid
metric: {name: val/miou, goal: maximize}
parameters:
  config: {value: toy/videosegmenter}
  model.decoder: {values: [linear, mask]}
  variant: {values: [frame, no-mse, mse, no-history]}
  seed: {value: 0}
