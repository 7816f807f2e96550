# FLUX.2-klein LoRA, 8 GB card
# Teaches the 4B base model your captioned pictures at 512 pixels, on int8 weights. That it fits is an estimate.

model:
  family: flux2
  path: black-forest-labs/FLUX.2-klein-base-4B
  tile_size: 512

lora:
  rank: 16

data:
  path: ~/Pictures   # change this, then run `calotype check`
  resolution: 512
  batch_size: 1

memory:
  frozen_weights: int8

optimizer:
  learning_rate: 1.0e-4

train:
  name: My LoRA
  steps: 1500

checkpoint:
  every: 250
  keep: 0

preview:
  every: 250
  model: black-forest-labs/FLUX.2-klein-4B   # draws in 4 steps instead of 50

# new-run: {goal: style}
