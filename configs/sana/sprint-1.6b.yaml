# SANA-Sprint 1.6B
# Distils the published teacher to two steps, with the authors' settings. It needs a large, varied dataset.

model:
  family: sana
  path: Efficient-Large-Model/Sana_Sprint_1.6B_1024px_teacher_diffusers
  # instruction_file: instruction.txt   # docs/sana.md says where the authors publish theirs

method:
  name: sprint

data:
  path: ~/Pictures   # change this, then run `calotype check`
  resolution: 1024
  batch_size: 16     # the authors' batch for each GPU

optimizer:
  name: came
  learning_rate: 2.0e-6
  warmup_steps: 5000

train:
  name: My Sprint student
  steps: 30000

checkpoint:
  every: 1000

preview:
  every: 500

# new-run: {goal: distil, checkpoints: 5}
