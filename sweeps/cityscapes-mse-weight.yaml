name: cityscapes-mse-weight
description: The weight of the MSE term, which the thesis does not tune.
program: vseg
command: ["${env}", "${program}", fit, "${args}"]
method: grid
metric: {name: val/miou, goal: maximize}
parameters:
  config: {value: cityscapes/videosegmenter}
  variant: {value: mse}
  model.mse_weight: {values: [0, 0.001, 0.01, 0.1, 1.0]}
  seed: {value: 0}
