# Remakes weights/fast.safetensors, given the --data that weights/README.md lists.
model: fast
init: fast_fine
freeze_norms: true
rooms: 6000
real_share: 0.375
batch: 8
learning_rate: 0.002
network_rate: 0.25
steps: 42000
save_every: 2000
