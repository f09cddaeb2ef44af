name: davis2016
description: The parts of the DCCAE, trained on 24 of the train sequences and scored on the other 6.
program: vseg
command: ["${env}", "${program}", fit, "${args}"]
method: grid
metric: {name: val/j_mean, goal: maximize}
parameters:
  config: {value: davis2016/dccae}
  data.train_split: {value: fit}
  data.val_split: {value: holdout}
  variant:
    values:
      [fcn, autoencoder, dcca, both, high-lambda, near-pairs, graph, motion, full,
       no-history, no-distractors, fine-decoder]
  seed: {value: 0}
