# The settings of the last stage of weights/pconv.safetensors, given the --data and --guide that weights/README.md lists.
model: pconv
width: 0.125
init: pconv
freeze_norms: true
rooms: 1200
real_share: 0.4
batch: 24
pixels: 1400
learning_rate: 0.001
network_rate: 1.0
steps: 17587
seed: 0
