# FLUX.2-klein D-OPSD
# Teaches the 4-step model about ten captioned pictures, and keeps it a 4-step model. It should fit a 24 GB card, by estimate.

model:
  family: flux2
  path: black-forest-labs/FLUX.2-klein-4B

method:
  name: dopsd

data:
  path: ~/Pictures   # change this, then run `calotype check`
  resolution: 1024

train:
  name: My D-OPSD LoRA
  steps: 4000

checkpoint:
  every: 200
  keep: 0

preview:
  every: 200

# new-run: {goal: style}
