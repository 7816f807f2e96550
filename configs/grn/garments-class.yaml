# Garments by refinement
# Trains a tiny GRN class network on the raw pixels of Fashion-MNIST, in a few minutes on a CPU.

model:
  family: grn
  preset: tiny
  pixel_patch: 7   # a token is 7 x 7 pixels, each a digit
  rounds: 3        # of 8 grey levels

data:
  path: /usr/share/datasets/fashion-mnist   # Debian's package dataset-fashion-mnist
  resolution: 28
  batch_size: 32
  class_names: [T-shirt, Trouser, Pullover, Dress, Coat, Sandal, Shirt, Sneaker, Bag, Ankle boot]

optimizer:
  learning_rate: 2.0e-3
  schedule: cosine
  warmup_steps: 50

train:
  name: Garments by refinement
  steps: 2500

sample:
  steps: 30
  guidance: 2
  temperature: 0.6

preview:
  every: 250
  count: 20     # two of each class
