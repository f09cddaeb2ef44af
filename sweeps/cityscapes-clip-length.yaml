name: cityscapes-clip-length
description: The number of frames in a clip. The thesis has 4.
program: vseg
command: ["${env}", "${program}", fit, "${args}"]
method: grid
metric: {name: val/miou, goal: maximize}
parameters:
  config: {value: cityscapes/videosegmenter}
  variant: {value: mse}
  data.clip_length: {values: [2, 3, 4, 6, 8]}
  seed: {value: 0}
