# The last stage of weights/pconv.safetensors, given the --data and --guide that weights/README.md lists.
model: pconv
width: 0.125
init: pconv
freeze_norms: true
rooms: 600
real_share: 0.45
batch: 8
pixels: 1200
learning_rate: 0.0006
network_rate: 0.8
steps: 1600
seed: 3
