# StreamSegmenter on clips that end in a labelled frame. For stills, add --data.history synthetic.
extends: davis2016/stream
baseline:
  experiment: folder/fine
