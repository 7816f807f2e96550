model:
  family: nit
  preset: tiny
  autoencoder: pixels
  pixel_patch: 4
  depth: 1
  width: 16
  heads: 1

method:
  name: flow
  class_dropout: 0.1
  time_mean: 0.0
  time_std: 1.0
  direction_weight: 1.0
  teacher_weight: 1.0
  cache_teacher: false

data:
  path: /usr/share/datasets/fashion-mnist/t10k-images-idx3-ubyte.gz
  sources: []
  resolution: 28
  batch_size: 8
  layout: buckets
  extra_squares: []
  bucket_upscale: true
  flip: false
  crop: center
  background: [255, 255, 255]
  alpha_mask: false
  clip_frames: 1
  class_names: []
  caption_lines: first
  text_encoding: windows-1252
  caption_dropout: 0.0
  validation_fraction: 0.0
  folder_repeats: true
  max_samples: 40

optimizer:
  learning_rate: 0.01
  schedule: constant
  warmup_steps: 0
  final_fraction: 0.0
  betas: [0.9, 0.95]
  epsilon: 1.0e-06
  weight_decay: 0.01
  no_decay: []
  clip_norm: 1.0

train:
  name: Stored
  steps: 4
  seed: 0
  precision: fp32
  accumulate: 1
  recompute: false
  device: cpu
  gpus: []
  threads: 1
  max_skipped_steps: 5

ema:
  enabled: true
  decay: 0.9999
  warmup: true

parallel:
  sharding: none
  parts: []
  bucket_megabytes: 25.0
  timeout: 600.0
  restarts: 0

checkpoint:
  every: 2
  keep: 3

validation:
  every: 100

sample:
  steps: 20
  guidance: 2.0
  solver: ode
  guidance_low: 0.0
  guidance_high: 1.0

preview:
  every: 4
  count: 1
  labels: []
  steps: 2
  seed: 0
  weights: ema
  trajectory_frames: 12
