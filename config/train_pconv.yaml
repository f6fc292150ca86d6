# The settings of the last stage of weights/pconv.safetensors, given the --data and --guide that weights/README.md lists.
model: pconv
width: 0.125
init: pconv
teacher: gan
freeze_norms: true
rooms: 1200
real_share: 0.45
batch: 8
pixels: 1300
learning_rate: 0.0005
network_rate: 1.0
steps: 1000
seed: 38
causes: {blobs: 4}
