# Remakes weights/lama.safetensors, given the --data that weights/README.md lists
# and --init runs/lama_start/weights.safetensors. Its large crops prepare the network for whole frames.
model: lama
width: 0.125
init: lama
freeze_norms: true
rooms: 600
crop: 384
batch: 2
pixels: 6144
learning_rate: 0.0015
steps: 2600
