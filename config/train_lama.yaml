# Remakes weights/lama.safetensors, given the --data that weights/README.md lists.
model: lama
width: 0.125
crop: 256
batch: 4
pixels: 3072
learning_rate: 0.003
steps: 5000
