extends: toy/segmenter
data:
  dataset: reversed-toy
