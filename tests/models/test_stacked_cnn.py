import torch
from torch import nn

from kagglebot.models.networks.randomness import Randomness
from kagglebot.models.stacked_cnn import StackedCnn, cut_patches
from tests import samples


def test_a_patch_comes_from_one_position_in_all_maps():
    positions = torch.arange(4 * 144.0).view(4, 1, 12, 12)
    patches = cut_patches(positions + 1000 * torch.arange(6).view(6, 1, 1), 5, 50, Randomness(0, "cpu"))
    assert patches.shape == (50, 150)
    by_map = patches.view(50, 6, 25) - 1000 * torch.arange(6).view(6, 1)
    assert (by_map == by_map[:, :1]).all()
    assert (by_map[:, 0] - by_map[:, 0, :1] == positions[0, 0, :5, :5].flatten()).all()


def test_pretraining_makes_each_layer_as_sparse_as_asked():
    images, random = torch.from_numpy(samples.digits(200)[0]), Randomness(0, "cpu")
    model = StackedCnn(maps=(6, 16), sparsity=0.1, sparsity_weight=10, pretrain_steps=300)
    with random.initialising():
        network = model.build((1, 28, 28), tuple("01"), random)

    def firing_rates():
        maps, rates = images / 255, []
        for stage in network[:2]:
            convolution = next(layer for layer in stage.modules() if isinstance(layer, nn.Conv2d))
            rates.append(((convolution(maps).tanh() + 1) / 2).mean().item())
            maps = stage(maps)
        return rates

    assert min(firing_rates()) > 0.4
    model.pretrain(network, images, random)
    assert all(0.05 < rate < 0.2 for rate in firing_rates())
