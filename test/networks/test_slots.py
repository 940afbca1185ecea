import torch

from ocl_ros.networks.seeds import SEEDS, Proposals, choose_seeds
from ocl_ros.networks.slot_attention import SlotAttention


def test_slots_share_out_each_input_whatever_their_order():
    torch.manual_seed(0)
    module, inputs, slots = SlotAttention(8), torch.randn(1, 20, 8), torch.randn(1, 3, 8)
    prior, order = torch.randn(1, 3, 20), [2, 0, 1]
    out, attention = module(*module.read(inputs), slots, prior, 3)
    torch.testing.assert_close(attention.exp().sum(1), torch.ones(1, 20))
    torch.testing.assert_close(
        module(*module.read(inputs), slots[:, order], prior[:, order], 3)[0], out[:, order]
    )


def test_a_repeated_box_loses_its_seed_and_a_hinted_one_gains_it():
    left = torch.arange(200.0)
    boxes = torch.stack([left, left * 0, left + 1, left * 0 + 1], -1)[None]
    boxes[0, 1] = boxes[0, 0]
    proposals = Proposals(torch.zeros(1, 200, 1), -left[None, :, None] / 50, boxes)
    plain = set(choose_seeds(proposals, torch.zeros(1, 1, 4))[0].tolist())
    hinted = set(choose_seeds(proposals, boxes[:, [120]])[0].tolist())
    assert plain == {0, *range(2, SEEDS + 1)}
    assert hinted - plain == {120}
