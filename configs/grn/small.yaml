# Small GRN, by class
# Learns to draw 32-pixel pictures by refining their digits. Subfolders are its classes.

model:
  family: grn
  preset: tiny
  rounds: 3   # of 8 levels for each colour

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
  name: My small GRN
  steps: 2000

sample:
  temperature: 0.6

preview:
  every: 200
  count: 9

# new-run: {goal: scratch}
