# Video LoRA on Wan 2.2 A14B
# Teaches both experts of the large text-to-video model, which take turns on the GPU.

model:
  family: wan
  path: Wan-AI/Wan2.2-T2V-A14B-Diffusers

method:
  experts: both   # or high (layout and motion), or low (detail)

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
  shift: 12
  guidance: 4
  guidance_2: 3

preview:
  every: 250
  steps: 20

# new-run: {goal: video}
