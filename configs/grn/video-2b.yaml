# GRN 2B on your own pictures and clips
# Trains the published text-to-video model further, with the settings of the authors' example. It needs eight GPUs.

model:
  family: grn
  path: bytedance-research/GRN/GRN_T2V_2B_FSA_sft147400_ema.pth

data:
  sources:
    - {path: ~/clips}
    - {path: ~/pictures, repeats: 0.5}
  resolution: 640
  frames: 81
  pack_tokens: 40960
  pack_overhead: 256   # the prompt and the share token
  batch_size: 8        # packs

optimizer:
  learning_rate: 2.0e-4
  warmup_steps: 50

train:
  name: GRN 2B
  steps: 10000

parallel:
  ranks: 8
  sharding: zero3

checkpoint:
  every: 100
  at_start: true

# new-run: {goal: video, checkpoints: 4}
