# Garments from words: a teacher
# Trains a tiny Sana on Fashion-MNIST, captioned by class. It draws in 20 steps; garments-sprint.yaml distils it.

model:
  family: sana
  preset: tiny
  pixel_patch: 7
  text_tokens: 10

method:
  time_std: 1.3

data:
  path: /usr/share/datasets/fashion-mnist
  resolution: 28
  batch_size: 64
  class_names: [T-shirt, Trouser, Pullover, Dress, Coat, Sandal, Shirt, Sneaker, Bag, Ankle boot]

optimizer:
  learning_rate: 2.0e-3
  schedule: cosine
  warmup_steps: 50

train:
  name: Garments, the teacher
  steps: 1300

sample:
  guidance: 1.5

preview:
  every: 250
  count: 20
