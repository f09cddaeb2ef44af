# The fine decoder on the toy encoder: the frame model of toy/stream.
extends: toy/segmenter
model:
  decoder: fine
  decoder_width: 32
  detail_width: 8
