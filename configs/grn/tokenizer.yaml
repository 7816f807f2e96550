# GRN tokenizer for garments
# Trains a small tokenizer that keeps a Fashion-MNIST picture in 256 bits. It takes about three minutes on one CPU core.

model:
  family: grn
  preset: tiny   # a picture is 2 x 2 tokens of 16 channels, each rounded to 4 bits

method:
  name: tokenizer

data:
  path: /usr/share/datasets/fashion-mnist   # Debian's package dataset-fashion-mnist
  resolution: 32
  batch_size: 16
  validation_fraction: 0.005

optimizer:
  learning_rate: 2.0e-3
  schedule: cosine
  warmup_steps: 50

train:
  name: Garment tokenizer
  steps: 900

validation:
  every: 250

checkpoint:
  every: 250

preview:
  every: 100
  count: 18
