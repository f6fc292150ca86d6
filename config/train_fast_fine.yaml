# Remakes weights/fast_fine.safetensors, given the --data that weights/README.md lists.
# It starts from that file, whose network took a GPU to make.
model: fast
stride: 1
init: fast_fine
freeze_norms: true
rooms: 6000
real_share: 0.34
crop: 192
pixels: 2730
learning_rate: 0.0015
network_rate: 0.1
steps: 7000
