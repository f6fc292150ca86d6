# The last stage of weights/lama.safetensors, given the --data and --guide that weights/README.md lists.
model: lama
width: 0.125
init: lama
freeze_norms: true
rooms: 600
real_share: 0.45
batch: 8
pixels: 1300
learning_rate: 0.0005
network_rate: 1.0
steps: 1800
seed: 60
