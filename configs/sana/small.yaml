# Small Sana, by prompt
# Learns to draw 32-pixel pictures from short captions or the names of subfolders. It can then be distilled.

model:
  family: sana
  preset: tiny

method:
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
  name: My small Sana
  steps: 2000

sample:
  guidance: 1.5

preview:
  every: 200
  count: 9

# new-run: {goal: scratch}
