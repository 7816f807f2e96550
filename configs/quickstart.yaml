# Quick start: garments from noise
# Trains a small NiT on Fashion-MNIST. It takes two to six minutes on two CPU cores.

model:
  family: nit
  preset: tiny
  pixel_patch: 7   # a token is 7 x 7 pixels, so a picture is 16 tokens

method:
  time_mean: 0.8   # more practice at high noise, where the shape is decided

data:
  path: /usr/share/datasets/fashion-mnist   # Debian's package dataset-fashion-mnist
  resolution: 28
  batch_size: 64
  class_names: [T-shirt, Trouser, Pullover, Dress, Coat, Sandal, Shirt, Sneaker, Bag, Ankle boot]

optimizer:
  learning_rate: 2.0e-3
  schedule: cosine
  warmup_steps: 50

train:
  name: Quick start
  steps: 2500
  seed: 0

checkpoint:
  every: 250
  keep: 3

preview:
  every: 50     # steps between sample grids
  count: 20     # two of each class
  steps: 10
