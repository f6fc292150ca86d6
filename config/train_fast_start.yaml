# The first stage of weights/fast.safetensors. train_fast.yaml is the second.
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
