# The last stage of weights/gan.safetensors, given the --data and --guide that weights/README.md lists.
model: gan
width: 0.125
init: gan
freeze_norms: true
rooms: 600
real_share: 0.45
batch: 8
pixels: 1300
learning_rate: 0.0006
network_rate: 1.0
steps: 4500
seed: 58
adversarial: 0.01
