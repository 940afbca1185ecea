import torch
from torch.distributions import Bernoulli, Normal, kl_divergence
from torch.nn import functional

from ocl_ros.networks.slot_models import cells, space
from ocl_ros.networks.slot_models.canvas import MaskCanvas
from ocl_ros.networks.slot_models.grouping import Grouping
from ocl_ros.networks.slot_models.mixtures import Gaussian
from ocl_ros.networks.slot_models.places import axis, centres_of, outlines


def test_the_divergences_are_torchs():
    torch.manual_seed(0)
    posterior, prior = Gaussian.of(torch.randn(5, 6)), Gaussian.of(torch.randn(5, 6))
    expected = kl_divergence(Normal(*posterior), Normal(*prior)).sum(-1)
    torch.testing.assert_close(posterior.divergence(*prior), expected)
    logits, odds = torch.randn(2, 5)
    expected = kl_divergence(Bernoulli(logits=logits), Bernoulli(logits=odds))
    torch.testing.assert_close(space._bernoulli_divergence(logits, odds), expected)


def test_a_glimpse_is_what_a_spatial_transformer_takes():
    torch.manual_seed(0)
    picture = torch.rand(1, 3, 9, 9)
    box = torch.tensor([[[0.5, 0, 0.7], [0, 0.3, -0.2]]])  # past the right edge
    grid = functional.affine_grid(box, [1, 3, 4, 4], align_corners=False)
    places = box[:, None, :, 2:] + box[0].diagonal()[:, None] * axis(4, box)
    torch.testing.assert_close(
        cells._resample(picture[:, None], places, 9)[:, 0],
        functional.grid_sample(picture, grid, align_corners=False),
    )


def test_a_moved_thing_keeps_its_outline_and_is_painted_where_it_went():
    torch.manual_seed(0)
    maps = torch.zeros(1, 2, 32, 32)
    maps[0, 0, 12:15, 10:18], maps[0, 1, 14:17, 15:23] = 1, 1
    centres = centres_of(maps)
    torch.testing.assert_close(centres[0, 0], torch.tensor([14, 13.5]) / 16 - 1)
    torch.testing.assert_close(*outlines(maps, centres, 16)[0], atol=0.01, rtol=0)
    first, second = MaskCanvas(4, 8, 16)(torch.randn(4).expand(1, 2, 4), centres, 32)[0]
    torch.testing.assert_close(first[:-2, :-5], second[2:, 5:], atol=1e-4, rtol=0)


def test_cutting_the_gradient_changes_no_answer():
    features, answers = torch.randn(2, 3, 5, 8, generator=torch.manual_seed(0)), []
    for unrolled in (1, 3):
        torch.manual_seed(1)
        grouping = Grouping(8, 4, 3, unrolled).eval()
        slots, _, attention = grouping(features)
        slots.square().sum().backward()
        answers.append((slots, grouping.initial.grad))
        torch.testing.assert_close(attention.sum(1), torch.ones(2, 3, 5))
    torch.testing.assert_close(answers[0][0], answers[1][0])
    assert answers[0][1].abs().sum() > 0
    assert not torch.allclose(answers[0][1], answers[1][1])


def test_merging_gives_a_shared_thing_to_one_slot_but_leaves_like_things_that_are_apart():
    def shares(apart):
        torch.manual_seed(0)
        grouping = Grouping(8, 2, 1, merging=2).eval()
        grouping.initial.data[0, 1] = grouping.initial.data[0, 0]
        grouping.places.data = torch.tensor([[[-apart, 0], [apart + 0.05, 0]]])
        return grouping(torch.randn(8).expand(1, 1, 8, 8))[2].mean((0, 2, 3))

    assert shares(0.0).min() < 0.01
    assert shares(0.7).min() > 0.4
