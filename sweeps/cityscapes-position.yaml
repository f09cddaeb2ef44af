name: cityscapes-position
description: Where the annotated frame lies in its clip of 4, counted from 0. The thesis tries 1 and 3.
program: vseg
command: ["${env}", "${program}", fit, "${args}"]
method: grid
metric: {name: val/miou, goal: maximize}
parameters:
  config: {value: cityscapes/videosegmenter}
  variant: {value: mse}
  data.annotated_position: {values: [1, 2, 3]}
  seed: {value: 0}
