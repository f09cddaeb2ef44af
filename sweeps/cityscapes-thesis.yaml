name: cityscapes-thesis
description: The rows that the thesis reports, and the baselines that they need.
program: vseg
command: ["${env}", "${program}", fit, "${args}"]
method: grid
metric: {name: val/miou, goal: maximize}
parameters:
  config: {value: cityscapes/videosegmenter}
  variant: {values: [frame, no-mse, mse, mask-no-mse, mask-mse, base-frame]}
  seed: {value: 0}
