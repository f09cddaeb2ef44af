name: synpick-controls
description: The video layers without any history, for ViT-Ti/16.
program: vseg
command: ["${env}", "${program}", fit, "${args}"]
method: grid
metric: {name: val/miou, goal: maximize}
parameters:
  config: {value: synpick/videosegmenter}
  model.size: {value: tiny}
  model.patch: {value: 16}
  model.decoder: {values: [linear, mask]}
  variant: {value: no-history}
  seed: {value: 0}
