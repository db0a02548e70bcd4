import pytest
import torch

from kagglebot.models.lenet5_1998 import LeNet1998, RadialBasis, SparseC3, Subsample, class_codes
from kagglebot.models.networks.randomness import Randomness

DIGITS = tuple("0123456789")
WIRING = "012 123 234 345 045 015 0123 1234 2345 0345 0145 0125 0134 1245 0235 012345"


def test_it_has_the_papers_60000_parameters():
    network = LeNet1998().build((1, 28, 28), DIGITS, Randomness(0, "cpu"))
    counts = [sum(parameter.numel() for parameter in layer.parameters()) for layer in network.children()]
    assert [count for count in counts if count] == [156, 12, 1516, 32, 48120, 10164]
    assert sum(counts) == 60_000


def test_a_c3_map_reads_only_the_s2_maps_it_is_wired_to_even_after_learning():
    layer, inputs = SparseC3(), torch.rand(1, 6, 14, 14, requires_grad=True)
    layer(inputs).square().sum().backward()
    layer.kernels.data -= 0.01 * layer.kernels.grad
    for output, wired in enumerate(WIRING.split()):
        (gradient,) = torch.autograd.grad(layer(inputs)[0, output].sum(), inputs)
        assert "".join(str(source) for source in range(6) if gradient[0, source].any()) == wired


def test_subsampling_scales_each_sum_and_adds_a_bias():
    layer = Subsample(2)
    layer.load_state_dict({"coefficient": torch.tensor([1.0, -2]), "bias": torch.tensor([0.5, 0])})
    assert layer(torch.arange(8.0).view(1, 2, 2, 2)).flatten().tolist() == [6.5, -44]


def test_logits_are_minus_the_squared_distances_to_the_codes():
    codes = class_codes(DIGITS)
    logits = RadialBasis(codes)(codes[3:4] / 2)
    assert logits.argmax() == 3
    assert logits[0].tolist() == pytest.approx((-(torch.cdist(codes[3:4] / 2, codes)[0] ** 2)).tolist(), rel=1e-4)


def test_digits_are_drawn_and_other_labels_get_seeded_codes():
    assert (class_codes(("1", "7")) == class_codes(DIGITS)[[1, 7]]).all()
    codes = class_codes(("cat", "dog"))
    assert codes.shape == (2, 84)
    assert set(codes.flatten().tolist()) == {-1, 1}
    assert (codes == class_codes(("cat", "dog"))).all()
