# NiT on stamps of every shape
# Trains a small NiT on the Tux Paint stamps, packed at native aspect ratios, with DINOv2 as its REPA teacher.

model:
  family: nit
  preset: tiny

method:
  teacher: facebook/dinov2-small   # 88 MB, fetched once
  teacher_weight: 0.5
  cache_teacher: true
  time_mean: 0.8

data:
  path: /usr/share/tuxpaint/stamps   # Debian's package tuxpaint-stamps-default
  layout: native
  resolution: 40
  pack_tokens: 2048
  batch_size: 1
  flip: true
  validation_fraction: 0.05

optimizer:
  learning_rate: 2.0e-3
  schedule: cosine
  warmup_steps: 50

train:
  name: Stamps
  steps: 2500

validation:
  every: 250

checkpoint:
  every: 250

preview:
  every: 250
  steps: 10
