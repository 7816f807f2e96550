# D-OPSD: bags from ten pictures
# Teaches the model of garments.yaml the class that it has never seen, along its own four sampler steps.

model:
  family: flux2
  path: ~/runs/garments   # change this to the run of garments.yaml

method:
  name: dopsd
  step_weights: [1]

lora:
  rank: 16
  alpha: 32

data:
  path: /usr/share/datasets/fashion-mnist
  resolution: 28
  batch_size: 10
  class_names: [T-shirt, Trouser, Pullover, Dress, Coat, Sandal, Shirt, Sneaker, Bag, Ankle boot]
  only_classes: [Bag]
  max_samples: 10

optimizer:
  learning_rate: 1.0e-4

train:
  name: Bags by D-OPSD
  steps: 100
  recompute: false

preview:
  every: 25
  count: 8
  prompts: [Bag]
