seed: 0
init: null
model:
  encoder: vit
  decoder: mask
  temporal: null
  no_history: false
  train_encoder: true
  train_decoder: true
  size: micro
  patch: 8
  weights: imagenet
  layers: 1
  frozen_layers: 0
  distilled: false
  dropout: 0.0
  drop_path: 0.0
  decoder_layers: 1
  decoder_dropout: 0.1
  mask_norm: null
data:
  dataset: folder
  root: data
  train_split: train
  val_split: val
  batch_size: 8
  num_workers: null
  short_side: 24
  crop:
  - 24
  - 24
  stride:
  - 16
  - 16
  scale:
  - 1.0
  - 1.0
  flip: true
  photometric: 0.2
  max_class_share: 0.75
  clip_length: 1
  annotated_position: -1
  clip_every: 1
  history: real
  max_gap: null
optimizer:
  name: adamw
  lr: 0.003
  encoder_lr: null
  momentum: 0.9
  weight_decay: 0.0
  warmup_steps: 20
  power: 0.9
  min_lr: 0.0
loss:
  iou_weight: 0.0
  pretrain_share: 0.0
  joint: true
trainer:
  max_steps: 0
  max_epochs: null
  limit_train_batches: null
  precision: auto
  gradient_clip_val: null
  accelerator: auto
  devices: auto
  num_nodes: 1
  strategy: auto
  accumulate_grad_batches: null
  gradient_checkpointing: null
  compile: false
  deterministic: null
  benchmark: null
  detect_anomaly: false
  profiler: null
  val_check_interval: null
  check_val_every_n_epoch: null
  limit_val_batches: null
  num_sanity_val_steps: 0
  log_every_n_steps: 20
  checkpoint_minutes: 5.0
  enable_progress_bar: true
  enable_model_summary: false
baseline:
  run: null
  experiment: null
  seed: null
  model: {}
  data: {}
  optimizer: {}
  loss: {}
  trainer: {}
wandb:
  mode: null
  project: videosegmenter
  entity: null
