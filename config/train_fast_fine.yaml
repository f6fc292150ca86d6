# Remakes weights/fast_fine.safetensors, given the --data that weights/README.md lists.
# Only the chooser trains.
model: fast
stride: 1
init: fast_fine
freeze_norms: true
crop: 192
pixels: 2730
learning_rate: 0.004
network_rate: 0
steps: 2400
