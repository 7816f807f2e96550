# Video LoRA on Wan 2.1 1.3B
# Teaches the smallest published model, which makes clips from text.

model:
  family: wan
  path: Wan-AI/Wan2.1-T2V-1.3B-Diffusers

lora:
  rank: 32

memory:
  frozen_weights: bf16

data:
  path: ~/Videos   # clips and pictures with captions; change this, then run `calotype check`
  resolution: 640
  frames: 49

optimizer:
  learning_rate: 1.0e-4

train:
  name: My video LoRA
  steps: 2000

checkpoint:
  every: 250
  keep: 0

sample:
  shift: 8
  guidance: 6

preview:
  every: 250
  steps: 20

# new-run: {goal: video}
