import numpy as np
import pytest
import torch
import torch.nn.functional as F
from hypothesis import given
from hypothesis import strategies as st
from scenes import room

from depth_inpaint_ros.models.arithmetic import intensities
from depth_inpaint_ros.models.building import build_model
from depth_inpaint_ros.models.inputs import Inputs, Layout, packed_guide
from depth_inpaint_ros.models.networks.lama import Fourier
from depth_inpaint_ros.models.networks.pconv import PartialLayer
from depth_inpaint_ros.models.prefills import nearest_fill
from depth_inpaint_ros.models.registry import MODELS, Architecture
from depth_inpaint_ros.models.weights import read_weights, weights_path
from depth_inpaint_ros.runtimes.eager import EagerSession
from depth_inpaint_ros.simulation.holes import hidden_pixels


@pytest.mark.parametrize("model", MODELS)
def test_shipped_networks_do_the_work(model):
    trained, zeroed = (build_model(read_weights(weights_path(model, ""))) for _ in range(2))
    for parameter in zeroed.network.head.parameters():
        parameter.zero_()
    errors = np.zeros(2)
    for seed in range(6):
        truth = room(seed, 320, 256)
        hidden = hidden_pixels("blobs", truth, 3)
        for number, built in enumerate((trained, zeroed)):
            session = EagerSession(built, Layout(256, 320, 2, False))
            session.inputs.write(truth * ~hidden, 1e-3, None)
            session.survey()
            rows, columns = (axis[::5] for axis in np.nonzero(hidden))
            errors[number] += np.abs(session.choose(rows, columns).likeliest - truth[rows, columns] / 1000).mean()
    assert errors[0] < 0.97 * errors[1]


@given(st.integers(1, 40), st.integers(1, 40), st.integers(1, 12), st.integers(0, 999))
def test_pooling_keeps_each_squares_nearest_and_farthest_reading(height, width, stride, seed):
    rng = np.random.default_rng(seed)
    units = (rng.integers(1, 65535, (height, width)) * (rng.random((height, width)) < 0.4)).astype(np.uint16)
    inputs = Inputs(Layout(height, width, stride, False))
    inputs.write(units, 1.0, None)
    row, column = rng.integers(height) // stride, rng.integers(width) // stride
    square = units[row * stride :, column * stride :][:stride, :stride]
    expected = (square[square > 0].min() if square.any() else 0, square.max(), np.count_nonzero(square) / stride**2)
    assert inputs.arrays["pooled"][0, :, row, column] == pytest.approx(expected)


@given(st.lists(st.integers(0, 255), min_size=4, max_size=4))
def test_a_packed_colour_keeps_its_channels_and_drops_alpha(rgba):
    packed = torch.tensor(packed_guide(np.array([[rgba]], np.uint8)), dtype=torch.float32)
    assert [float(channel) - 12 for channel in intensities(packed)] == rgba[:3]


def test_the_nearest_prefill_goes_round_an_edge_of_the_guide():
    log_depth, valid = torch.zeros(1, 1, 16, 16), torch.zeros(1, 1, 16, 16, dtype=torch.bool)
    log_depth[..., -1], valid[..., [0, -1]] = 1, True
    flat = torch.ones_like(log_depth)
    wall = flat + 50 * F.one_hot(torch.tensor(3), 16)
    assert nearest_fill(log_depth, valid, None)[0][0, 0, 0].tolist() == [0] * 8 + [1] * 8
    assert nearest_fill(log_depth, valid, [flat, wall])[0][0, 0, 0].tolist() == [0] * 3 + [1] * 13


@pytest.mark.parametrize(("model", "millions"), [("pconv", 32.86), ("unet", 32.86), ("gan", 54.41), ("lama", 27.04)])
def test_full_width_matches_the_paper(model, millions):
    with torch.device("meta"):
        built = Architecture(model, preset="paper").build()
    assert sum(p.numel() for p in built.parameters()) / 1e6 == pytest.approx(millions, abs=0.01)


@pytest.mark.parametrize("size", [(8, 12), (7, 9)])
def test_lamas_fourier_transform_is_the_fft(size):
    x, spectrum = torch.randn(2, 3, *size), torch.randn(2, 6, size[0], size[1] // 2 + 1)
    expected = torch.fft.rfft2(x, norm="ortho")
    torch.testing.assert_close(Fourier(x).forward(x).mT, torch.cat([expected.real, expected.imag], 1))
    torch.testing.assert_close(
        Fourier(x).inverse(spectrum.mT), torch.fft.irfft2(torch.complex(*spectrum.chunk(2, 1)), size, norm="ortho")
    )


def test_partial_convolution_equals_one_with_a_mask_per_channel():
    torch.manual_seed(0)
    layer = PartialLayer([3, 1], 2, 3, 1, False, torch.nn.Identity())
    x, masks = torch.randn(1, 4, 9, 9), (torch.rand(1, 2, 9, 9) < 0.15).float()
    full = masks[:, [0, 0, 0, 1]]
    count = torch.conv2d(full, torch.ones(1, 4, 3, 3), padding=1)
    expected = torch.conv2d(x * full, layer.conv.weight, padding=1) * 36 / count.clamp_min(1) + layer.conv.bias[:, None, None]
    output, mask = layer(x.split([3, 1], 1), masks.split(1, 1))
    torch.testing.assert_close(output, expected * count.sign())
    assert torch.equal(mask, count.sign())
