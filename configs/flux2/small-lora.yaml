# LoRA on your small FLUX.2
# Teaches new pictures to a small FLUX.2 that you have trained. It needs no GPU and no download.

model:
  family: flux2
  path: ~/runs/my-small-flux2   # change this to the run of small.yaml

lora:
  rank: 16

data:
  path: ~/Pictures   # change this, then run `calotype check`
  layout: square
  resolution: 32
  batch_size: 16

optimizer:
  learning_rate: 1.0e-3

train:
  name: My small LoRA
  steps: 500
  recompute: false

sample:
  steps: 20
  guidance: 2

preview:
  every: 50
  count: 9
  steps: 10

# new-run: {goal: style, base: run}
