# NiT on ImageNet
# The authors' recipe for eight GPUs: NiT-XL from scratch at native resolution, 131,072 tokens a step.

model:
  family: nit
  preset: XL

method:
  teacher: nvidia/RADIO/radio_v2.5-h.pth.tar   # licensed for non-commercial use only

data:
  path: ~/imagenet/train   # a folder for each class
  layout: native
  resolution: 2048
  extra_squares: [256, 512]
  pack_tokens: 16384
  batch_size: 8   # one pack for each GPU; on fewer, lower this and raise train.accumulate
  flip: true

optimizer:
  learning_rate: 1.0e-4

train:
  name: NiT-XL on ImageNet
  steps: 1500000

ema:
  decay: 0.9999
  warmup: false

checkpoint:
  every: 2000
  keep: 2

sample:
  guidance: 2.25

preview:
  every: 2000
  weights: live   # the average is still mostly its start after 5,000 steps
