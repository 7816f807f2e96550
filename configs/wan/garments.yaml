# Garments on the move
# Trains a tiny Wan from nothing, from text and from a first frame. Run scripts/moving-garments first, which makes its clips.

model:
  family: wan
  preset: tiny
  pixel_patch: 4   # a token is 8 x 8 pixels of one frame
  heads: 2
  blocks: 3

method:
  shift: 8   # more practice at high noise, where the motion is decided

data:
  path: ~/moving-garments
  grey: true
  resolution: 24
  frames: 5
  frame_rate: 8
  batch_size: 16
  validation_fraction: 0.01

optimizer:
  learning_rate: 2.0e-3
  schedule: cosine
  warmup_steps: 50

train:
  name: Garments on the move
  steps: 4000

validation:
  every: 500

sample:
  shift: 8
  guidance: 3

preview:
  every: 500
  prompts: [a sneaker moving left, a bag moving right, a dress moving up, a pullover moving down]
  count: 8
