# Remakes weights/fast.safetensors, given the --data that weights/README.md lists
# and --init runs/fast_start/weights.safetensors. Its large crops prepare the network for whole frames.
model: fast
init: fast
freeze_norms: true
real_share: 0.34
crop: 448
batch: 3
pixels: 5400
learning_rate: 0.001
network_rate: 0.2
steps: 5000
