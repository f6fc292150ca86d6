# Remakes weights/gan.safetensors, given the --data that weights/README.md lists.
model: gan
width: 0.125
crop: 320
batch: 4
pixels: 3072
learning_rate: 0.003
steps: 7000
adversarial: 0.02
