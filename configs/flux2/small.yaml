# Small FLUX.2, by prompt
# Learns to draw 32-pixel pictures from the first 32 letters of a caption, or from the name of a subfolder.

model:
  family: flux2
  preset: tiny

method:
  noise_levels: logit_normal
  time_mean: 1.0
  time_std: 1.3

data:
  path: ~/Pictures   # change this, then run `calotype check`
  layout: square
  resolution: 32
  batch_size: 16

optimizer:
  learning_rate: 2.0e-3
  schedule: cosine
  warmup_steps: 50

train:
  name: My small FLUX.2
  steps: 2000

preview:
  every: 200
  count: 9
  steps: 10

# new-run: {goal: scratch}
