# Video LoRA on Wan 2.2 5B
# Teaches the model that makes clips from text or from a picture.

model:
  family: wan
  path: Wan-AI/Wan2.2-TI2V-5B-Diffusers

method:
  picture_share: 0.5   # of the clips, those whose first frame is given

lora:
  rank: 32

memory:
  frozen_weights: bf16

data:
  path: ~/Videos   # clips and pictures with captions; change this, then run `calotype check`
  resolution: 640
  frames: 49
  frame_rate: 24

optimizer:
  learning_rate: 1.0e-4

train:
  name: My video LoRA
  steps: 2000

checkpoint:
  every: 250
  keep: 0

sample:
  shift: 5
  guidance: 5

preview:
  every: 250
  steps: 20

# new-run: {goal: video}
