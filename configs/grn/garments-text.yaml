# Garments from prompts, still and moving
# Trains a tiny GRN text network on stills and clips in the same packs, with Flan-T5. Run scripts/moving-garments first.

model:
  family: grn
  preset: tiny
  text_encoder: google/flan-t5-small
  pixel_patch: 7
  rounds: 3

method:
  picture_share: 0.25   # of clips, which then train image-to-video

data:
  sources:
    - {path: /usr/share/datasets/fashion-mnist}   # Debian's package dataset-fashion-mnist
    - {path: ~/moving-garments}
  class_names: [T-shirt, Trouser, Pullover, Dress, Coat, Sandal, Shirt, Sneaker, Bag, Ankle boot, Moving]   # captions, where there are none
  resolution: 28
  frames: 5
  frame_rate: 8
  pack_tokens: 300    # eleven stills, or three clips and a still
  pack_overhead: 11   # the prompt and the share token
  batch_size: 3

optimizer:
  learning_rate: 2.0e-3
  schedule: cosine
  warmup_steps: 50

train:
  name: Garments from prompts
  steps: 3000

sample:
  steps: 30
  guidance: 3
  temperature: 0.6

preview:
  every: 250
  frames: 1
  prompts: [T-shirt, Trouser, Pullover, Dress, Coat, Sandal, Shirt, Sneaker, Bag, Ankle boot]
  count: 10
