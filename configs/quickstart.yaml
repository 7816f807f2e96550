# Quick start: garments from noise
# Trains a small NiT on Fashion-MNIST. It takes about five minutes on two CPU cores.

model:
  family: nit
  preset: tiny

data:
  path: /usr/share/datasets/fashion-mnist   # Debian's package dataset-fashion-mnist
  resolution: 28
  batch_size: 64
  class_names: [T-shirt, Trouser, Pullover, Dress, Coat, Sandal, Shirt, Sneaker, Bag, Ankle boot]

optimizer:
  learning_rate: 2.0e-3
  schedule: cosine
  warmup_steps: 30

train:
  name: Quick start
  steps: 1000
  seed: 0

checkpoint:
  every: 100
  keep: 3

preview:
  every: 25     # steps between sample grids
  count: 20     # two of each class
  steps: 10
