# Garments from words, all but bags
# Trains a tiny FLUX.2 on Fashion-MNIST, captioned by class. It also learns to copy a reference, as D-OPSD needs.

model:
  family: flux2
  preset: tiny
  pixel_patch: 7
  text_tokens: 12
  distilled: true   # sampled in four steps, without guidance

method:
  noise_levels: logit_normal
  time_mean: 1.0
  time_std: 1.3
  copy_share: 0.34

data:
  path: /usr/share/datasets/fashion-mnist
  resolution: 28
  batch_size: 32
  class_names: [T-shirt, Trouser, Pullover, Dress, Coat, Sandal, Shirt, Sneaker, Bag, Ankle boot]
  without_classes: [Bag]
  caption_dropout: 0

optimizer:
  learning_rate: 2.0e-3
  schedule: cosine
  warmup_steps: 50

train:
  name: Garments without bags
  steps: 3000

sample:
  steps: 4
  guidance: 1

preview:
  every: 250
  count: 18
