"""Frozen ImageNet networks for perceptual losses, with weights from Hugging Face."""

import torch
import torch.nn.functional as F
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torch import Tensor, nn

from depth_inpaint_ros.errors import InpaintError

IMAGENET = ((0.485, 0.456, 0.406), (0.229, 0.224, 0.225))


class LossNetwork(nn.Module):
    """Maps one channel in 0-1 to feature maps. Gradients pass through it; its own weights never change."""

    repository: str
    imagenet: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("imagenet", torch.tensor(IMAGENET)[..., None, None], persistent=False)

    def pretrained(self) -> "LossNetwork":
        try:
            tensors = load_file(hf_hub_download(self.repository, "model.safetensors"))
        except OSError as error:
            raise InpaintError(f"cannot get {self.repository} from huggingface.co: {str(error).splitlines()[0]}") from None
        self.load_state_dict({name: tensors[name] for name in self.state_dict()})
        return self.requires_grad_(False).eval()

    def train(self, mode: bool = True) -> "LossNetwork":
        return super().train(False)

    def normalised(self, x: Tensor) -> Tensor:
        return (x - self.imagenet[0]) / self.imagenet[1]


class Vgg16(LossNetwork):
    """Up to the third pooling layer."""

    repository = "timm/vgg16.tv_in1k"

    def __init__(self) -> None:
        super().__init__()
        self.features, inputs = nn.Sequential(), 3
        for width, convolutions in ((64, 2), (128, 2), (256, 3)):
            for _ in range(convolutions):
                self.features.extend(nn.Sequential(nn.Conv2d(inputs, width, 3, padding=1), nn.ReLU()))
                inputs = width
            self.features.append(nn.MaxPool2d(2))

    def forward(self, x: Tensor) -> list[Tensor]:
        x, pooled = self.normalised(x), []
        for layer in self.features:
            x = layer(x)
            if isinstance(layer, nn.MaxPool2d):
                pooled.append(x)
        return pooled


class _Block(nn.Module):
    def __init__(self, inputs: int, width: int, stride: int, dilation: int) -> None:
        super().__init__()
        self.conv1, self.bn1 = nn.Conv2d(inputs, width, 3, stride, dilation, dilation, bias=False), nn.BatchNorm2d(width)
        self.conv2, self.bn2 = nn.Conv2d(width, width, 3, 1, dilation, dilation, bias=False), nn.BatchNorm2d(width)
        self.downsample = nn.Sequential(
            *([nn.Conv2d(inputs, width, 1, stride, bias=False), nn.BatchNorm2d(width)] * (inputs != width))
        )

    def forward(self, x: Tensor) -> Tensor:
        return (self.bn2(self.conv2(self.bn1(self.conv1(x)).relu())) + self.downsample(x)).relu()


class DilatedResNet18(LossNetwork):
    """With its last two stages dilated, it stands in for LaMa's ResNet-50 trained on ADE20K."""

    repository = "timm/resnet18.a1_in1k"
    STAGES = ((64, 64, 1, 1), (64, 128, 2, 1), (128, 256, 1, 2), (256, 512, 1, 4))

    def __init__(self) -> None:
        super().__init__()
        self.conv1, self.bn1 = nn.Conv2d(3, 64, 7, 2, 3, bias=False), nn.BatchNorm2d(64)
        for number, (inputs, width, stride, dilation) in enumerate(self.STAGES, 1):
            self.add_module(
                f"layer{number}", nn.Sequential(_Block(inputs, width, stride, dilation), _Block(width, width, 1, dilation))
            )

    def forward(self, x: Tensor) -> list[Tensor]:
        x, stages = F.max_pool2d(self.bn1(self.conv1(self.normalised(x))).relu(), 3, 2, 1), []
        for number in range(1, len(self.STAGES) + 1):
            x = self.get_submodule(f"layer{number}")(x)
            stages.append(x)
        return stages
