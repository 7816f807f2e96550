# Garments on the move
# Trains a tiny Wan from nothing, from text and from a first frame. Run scripts/moving-garments first, which makes its clips.

model:
  family: wan
  preset: tiny
  pixel_patch: 2   # a token is 4 x 4 pixels of one frame
  width: 96
  blocks: 3

data:
  path: ~/moving-garments
  resolution: 24
  frames: 5
  frame_rate: 8
  batch_size: 16
  validation_fraction: 0.01

optimizer:
  learning_rate: 3.0e-3
  schedule: cosine
  warmup_steps: 50

train:
  name: Garments on the move
  steps: 2000

validation:
  every: 250

preview:
  every: 250
  prompts: [a sneaker moving left, a bag moving right, a dress moving up, a pullover moving down]
  count: 8
