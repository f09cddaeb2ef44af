name: uavid
description: The parts of the DCCAE.
program: vseg
command: ["${env}", "${program}", fit, "${args}"]
method: grid
metric: {name: val/miou, goal: maximize}
parameters:
  config: {value: uavid/dccae}
  variant: {values: [fcn, autoencoder, dcca, both, high-lambda, near-pairs, graph, motion, full, no-history]}
  seed: {value: 0}
