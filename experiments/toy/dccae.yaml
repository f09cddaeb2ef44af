# The DCCAE and the FCN on the toy data, from random weights.
extends: toy/segmenter
model:
  temporal: dccae
  decoder: fine
  decoder_width: 32
  detail_width: 8
  code: 16
  directions: 4
  train_encoder: true
  train_decoder: true
data:
  history: video
  clip_length: 2
  batch_size: 4
loss:
  pretrain_share: 0.1
