"""A network thirty times as large as the built-in ones, which labels the fields that those learn from."""

import torch
from network import IMAGE, Layer, Network, Outputs
from torch import Tensor, nn
from torch.nn import functional
from transformers import Dinov2Model

BACKBONE = "facebook/dinov2-small"  # M. Oquab and others, 2023, under Apache-2.0
BLOCKS_READ = (4, 8, 12)
COLOUR_MEAN, COLOUR_DEVIATION = 0.45, 0.226  # of the images that the backbone has seen

JUNCTION = Layer(3, (8, 6), 256)
WIDE_U_NET = (
    IMAGE,
    Layer(1, (0,), 96),
    Layer(1, (1,), 96),
    Layer(2, (2,), 160),
    Layer(2, (3,), 160),
    Layer(3, (4,), 256),
    Layer(3, (5,), 256),
    Layer(4, (6,), 256),
    Layer(4, (7,), 256),
    JUNCTION,
    Layer(3, (9,), 256),
    Layer(2, (10, 4), 160),
    Layer(2, (11,), 160),
    Layer(1, (12, 2), 96),
    Layer(1, (13,), 96),
)


class Teacher(Network):
    """A wide U-Net. At its junction a pretrained vision transformer adds what it sees, with one token for each cell."""

    def __init__(self, outputs: Outputs, backbone: str = BACKBONE) -> None:
        super().__init__(WIDE_U_NET, outputs)
        self.backbone = Dinov2Model.from_pretrained(backbone, dtype=torch.float32)
        self.backbone.embeddings.requires_grad_(False)
        self.backbone.layernorm.requires_grad_(False)
        width, inputs = len(BLOCKS_READ) * self.backbone.config.hidden_size, sum(self.widths_of(JUNCTION))
        self.adapter = nn.Sequential(nn.Conv2d(width, inputs, 1, bias=False), nn.BatchNorm2d(inputs))

    def hidden_weights(self) -> list[Tensor]:
        return [*super().hidden_weights(), self.adapter[0].weight]

    def pretrained_weights(self) -> list[Tensor]:
        return [weights for weights in self.backbone.parameters() if weights.requires_grad]

    def inputs_of(self, layer: Layer, earlier: list[Tensor]) -> Tensor:
        inputs = super().inputs_of(layer, earlier)
        if layer is not JUNCTION:
            return inputs
        cells = inputs.shape[2:]
        images = (1 - functional.pixel_shuffle(earlier[0], 2) - COLOUR_MEAN) / COLOUR_DEVIATION
        enlarged = functional.interpolate(images, [self.backbone.config.patch_size * n for n in cells], mode="bilinear")
        blocks = self.backbone(enlarged, output_hidden_states=True).hidden_states
        tokens = torch.cat([functional.layer_norm(blocks[i][:, 1:], blocks[i].shape[2:]) for i in BLOCKS_READ], 2)
        return inputs + self.adapter(tokens.unflatten(1, cells).permute(0, 3, 1, 2))
