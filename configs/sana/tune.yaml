# All of Sana 0.6B
# Fine-tunes the published model on your captioned pictures at 1,024 pixels. It needs a GPU.

model:
  family: sana
  path: Efficient-Large-Model/Sana_600M_1024px_diffusers
  # instruction_file: instruction.txt   # docs/sana.md says where the authors publish theirs

data:
  path: ~/Pictures   # change this, then run `calotype check`
  resolution: 1024
  batch_size: 4

optimizer:
  learning_rate: 2.0e-5
  warmup_steps: 100

train:
  name: My Sana
  steps: 5000

checkpoint:
  every: 1000

preview:
  every: 250

# new-run: {goal: tune, checkpoints: 5}
