# All of one Wan 2.2 A14B expert
# Fine-tunes the high-noise expert on eight GPUs of 80 GB.

model:
  family: wan
  path: Wan-AI/Wan2.2-T2V-A14B-Diffusers

method:
  experts: high

data:
  path: ~/Videos   # clips and pictures with captions; change this, then run `calotype check`
  resolution: 640
  frames: 49
  batch_size: 8

optimizer:
  learning_rate: 1.0e-5

train:
  name: My video model
  steps: 5000

parallel:
  ranks: 8
  sharding: zero3
  sequence_ranks: 1   # raise it for clips that one GPU cannot hold

checkpoint:
  every: 250
  keep: 2

sample:
  shift: 12
  guidance: 4
  guidance_2: 3

preview:
  every: 250
  steps: 20

# new-run: {goal: video, checkpoints: 4}
