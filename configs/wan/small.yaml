# Small Wan, from scratch
# Learns clips of five frames at 32 pixels from short captions. It needs no GPU and no download.

model:
  family: wan
  preset: tiny
  pixel_patch: 2   # a token is 4 x 4 pixels of one frame
  heads: 2
  blocks: 3

method:
  shift: 8   # more practice at high noise, where the motion is decided

data:
  path: ~/Videos   # change this, then run `calotype check`
  layout: square
  resolution: 32
  frames: 5
  frame_rate: 8
  batch_size: 4

optimizer:
  learning_rate: 2.0e-3
  schedule: cosine
  warmup_steps: 50

train:
  name: My small Wan
  steps: 2000

sample:
  shift: 8
  guidance: 3

preview:
  every: 200
  count: 4

# new-run: {goal: video}
