# The first stage of weights/lama.safetensors. train_lama.yaml is the second.
model: lama
width: 0.125
crop: 256
batch: 4
pixels: 3072
learning_rate: 0.003
steps: 5000
