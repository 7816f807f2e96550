# GRN-B on ImageNet
# The class network from scratch on the published tokenizer, with the authors' settings. It needs eight GPUs.

model:
  family: grn
  preset: B
  digits: ind

data:
  path: ~/imagenet/train
  resolution: 256
  batch_size: 1024
  flip: true

optimizer:
  learning_rate: 2.0e-4
  warmup_steps: 6255   # five epochs

train:
  name: GRN-B on ImageNet
  epochs: 600

parallel:
  ranks: 8

checkpoint:
  every: 6255

sample:
  guidance: 2.35
  guidance_low: 0.44
  temperature: 1.31

preview:
  every: 6255
