# Small NiT, by class
# Learns to draw 32-pixel pictures like yours. Subfolders are its classes, and it does without them too.

model:
  family: nit
  preset: tiny

method:
  time_mean: 0.8   # more practice at high noise, where the shape is decided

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
  name: My small NiT
  steps: 2000

preview:
  every: 100
  count: 16
  steps: 10

# new-run: {goal: scratch}
