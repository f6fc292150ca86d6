# The last stage of weights/fast.safetensors, given the --data and --guide that weights/README.md lists.
model: fast
init: fast
freeze_norms: true
rooms: 600
real_share: 0.45
batch: 10
pixels: 1300
learning_rate: 0.0004
network_rate: 0.4
steps: 1800
seed: 38
