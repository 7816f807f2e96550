# A Sprint teacher from Sana 0.6B
# Converts a published Sana and trains all of it, with the authors' optimiser. It needs a large, varied dataset.

model:
  family: sana
  path: Efficient-Large-Model/Sana_600M_1024px_diffusers
  sprint_teacher: true
  # instruction_file: instruction.txt   # docs/sana.md says where the authors publish theirs

data:
  path: ~/Pictures   # change this, then run `calotype check`
  resolution: 1024
  batch_size: 16     # the authors' batch for each GPU

optimizer:
  name: came
  learning_rate: 1.0e-4
  warmup_steps: 2000
  weight_decay: 0
  clip_norm: 0.1

train:
  name: My Sprint teacher
  steps: 20000

checkpoint:
  every: 1000

preview:
  every: 500
