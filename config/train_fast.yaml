# The last stage of weights/fast.safetensors, given the --data and --guide that weights/README.md lists.
model: fast
init: fast
freeze_norms: true
rooms: 1200
real_share: 0.4
batch: 24
pixels: 1400
learning_rate: 0.001
network_rate: 1.0
steps: 15725
seed: 0
