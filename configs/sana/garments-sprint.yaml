# Garments in two steps
# Distils the model of garments.yaml with SANA-Sprint.

model:
  family: sana
  path: ~/runs/garments-teacher   # change this to the run of garments.yaml

method:
  name: sprint
  guidance_scales: [1, 1.5, 2]
  angle_mean: -1               # more practice at low noise, which anchors all the rest
  tangent_warmup_steps: 1900   # longer than the run: the whole tangent would keep this small teacher's speckle
  adversarial_weight: 0        # try 0.05. In so short a run the heads cost more than they give

data:
  path: /usr/share/datasets/fashion-mnist
  resolution: 28
  batch_size: 16
  class_names: [T-shirt, Trouser, Pullover, Dress, Coat, Sandal, Shirt, Sneaker, Bag, Ankle boot]

optimizer:
  learning_rate: 2.0e-4
  betas: [0.9, 0.99]
  schedule: cosine
  warmup_steps: 20

ema:
  enabled: true
  decay: 0.99

train:
  name: Garments, the student
  steps: 1500
  recompute: false

sample:
  middle_angle: 0.45   # the second step only refines

preview:
  every: 500
  count: 10
