# The settings of the last stage of weights/fast.safetensors, given the --data and --guide that weights/README.md lists.
model: fast
init: fast
freeze_norms: true
rooms: 1200
real_share: 0.45
batch: 8
pixels: 1300
learning_rate: 0.0003
network_rate: 1.0
steps: 2400
seed: 64
causes: {blobs: 1.5, rings: 0.2}
