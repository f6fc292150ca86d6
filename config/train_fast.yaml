# Remakes weights/fast.safetensors, given the --data that weights/README.md lists.
model: fast
init: fast_fine
freeze_norms: true
rooms: 2400
real_share: 0.375
batch: 8
learning_rate: 0.0025
network_rate: 0.22
steps: 12000
