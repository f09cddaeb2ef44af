name: cityscapes
description: ViT size, patch size, decoder and model. 36 runs.
program: vseg
command: ["${env}", "${program}", fit, "${args}"]
method: grid
metric: {name: val/miou, goal: maximize}
parameters:
  config: {value: cityscapes/videosegmenter}
  model.size: {values: [tiny, base, large]}
  model.patch: {values: [16, 8]}
  model.decoder: {values: [linear, mask]}
  variant: {values: [frame, no-mse, mse]}
  seed: {value: 0}
