# Garments in two steps
# Distils the model of garments.yaml with SANA-Sprint.

model:
  family: sana
  path: ~/runs/garments-teacher   # change this to the run of garments.yaml

method:
  name: sprint
  guidance_scales: [1, 1.5, 2]
  tangent_warmup_steps: 100
  adversarial_weight: 0.05
  discriminator_rate: 4

data:
  path: /usr/share/datasets/fashion-mnist
  resolution: 28
  batch_size: 32
  class_names: [T-shirt, Trouser, Pullover, Dress, Coat, Sandal, Shirt, Sneaker, Bag, Ankle boot]

optimizer:
  learning_rate: 1.0e-4
  betas: [0.9, 0.99]
  schedule: cosine
  warmup_steps: 20

train:
  name: Garments, the student
  steps: 1000
  recompute: false

preview:
  every: 250
  count: 10
