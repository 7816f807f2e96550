# Garments from words: a teacher
# Trains a tiny Sana on Fashion-MNIST, captioned by class. It draws in 20 steps; garments-sprint.yaml distils it.

model:
  family: sana
  preset: tiny
  width: 96
  pixel_patch: 4
  text_tokens: 10

method:
  time_std: 1.5   # more practice at low noise, since a student inherits whatever speckle its teacher leaves

data:
  path: /usr/share/datasets/fashion-mnist
  resolution: 28
  batch_size: 32
  class_names: [T-shirt, Trouser, Pullover, Dress, Coat, Sandal, Shirt, Sneaker, Bag, Ankle boot]

optimizer:
  learning_rate: 2.0e-3
  schedule: cosine
  warmup_steps: 50

train:
  name: Garments, the teacher
  steps: 5000

sample:
  guidance: 1.5

preview:
  every: 1000
  count: 20
