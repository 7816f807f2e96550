# Your small Sana in two steps
# Distils a small Sana that you have trained, on the same pictures. It needs no GPU and no download.

model:
  family: sana
  path: ~/runs/my-small-sana   # change this to the run of small.yaml

method:
  name: sprint
  guidance_scales: [1, 1.5, 2]
  tangent_warmup_steps: 100
  adversarial_weight: 0.05
  discriminator_rate: 4

data:
  path: ~/Pictures   # change this, then run `calotype check`
  layout: square
  resolution: 32
  batch_size: 16

optimizer:
  learning_rate: 1.0e-4
  betas: [0.9, 0.99]
  schedule: cosine
  warmup_steps: 20

train:
  name: My small Sprint
  steps: 1000
  recompute: false

preview:
  every: 100
  count: 9

# new-run: {goal: distil, base: run}
