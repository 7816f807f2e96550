# NiT on your own pictures
# Fine-tunes the published NiT-XL on a folder with a subfolder for each class. It needs a GPU.

model:
  family: nit
  # For a new, smaller network, put `preset: S` in place of this line and raise the learning rate to 1.0e-4.
  path: GoodEnough/NiT-XL-Models/model_1500K.safetensors

data:
  path: ~/Pictures   # change this, then run `calotype check`
  layout: native
  resolution: 512
  pack_tokens: 4096
  batch_size: 1
  flip: true
  validation_fraction: 0.05

optimizer:
  learning_rate: 2.0e-5
  warmup_steps: 100

train:
  name: My pictures
  steps: 5000
  recompute: true

ema:
  decay: 0.999

preview:
  every: 250
  count: 8
  steps: 25

# new-run: {goal: tune, checkpoints: 5}
