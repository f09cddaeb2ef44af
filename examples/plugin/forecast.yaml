extends: toy/videosegmenter
model:
  temporal: forecast
