# Sana LoRA
# Teaches Sana 1.6B your captioned pictures at 1,024 pixels.

model:
  family: sana
  path: Efficient-Large-Model/Sana_1600M_1024px_diffusers
  # instruction_file: instruction.txt   # docs/sana.md says where the authors publish theirs

lora:
  rank: 16

data:
  path: ~/Pictures   # change this, then run `calotype check`
  resolution: 1024

optimizer:
  learning_rate: 1.0e-4

train:
  name: My Sana LoRA
  steps: 1000

checkpoint:
  every: 250
  keep: 0

preview:
  every: 250

# new-run: {goal: style}
