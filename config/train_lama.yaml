# The settings of the last stage of weights/lama.safetensors, given the --data and --guide that weights/README.md lists.
model: lama
width: 0.125
init: lama
freeze_norms: true
rooms: 1200
real_share: 0.4
batch: 24
pixels: 1400
learning_rate: 0.001
network_rate: 1.0
steps: 4665
seed: 0
