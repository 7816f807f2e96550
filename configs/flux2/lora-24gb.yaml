# FLUX.2-klein LoRA, 24 GB card
# Teaches the 4B base model your captioned pictures at 1024 pixels, on bf16 weights. That it fits is an estimate.

model:
  family: flux2
  path: black-forest-labs/FLUX.2-klein-base-4B

lora:
  rank: 32

data:
  path: ~/Pictures   # change this, then run `calotype check`
  resolution: 1024
  batch_size: 2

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
