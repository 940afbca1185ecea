from dataclasses import replace

import pytest
import torch

from ocl_ros.training.slot_models import slot_course
from ocl_ros.training.slot_recipes import training_pictures
from ocl_ros.training.trainer import train
from ocl_ros.values.configs import ARCHITECTURES
from ocl_ros.values.errors import InputError
from ocl_ros.values.slot_models import SlotModelConfig

TINY = SlotModelConfig(size=16, slots=3, width=16, hidden=16, latent=4)
PICTURES = torch.from_numpy(training_pictures("multi_dsprites", 16))[:, ::2, ::2]


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_an_interrupted_course_ends_where_an_unbroken_one_does(architecture, tmp_path):
    def course(name):
        config = replace(TINY, architecture=architecture)
        whole = slot_course(config, PICTURES, 4, tmp_path / name, batch=2)
        return replace(whole, schedule=replace(whole.schedule, checkpoint_every=2))

    def cut_short(rng, progress):
        if progress > 0.6:
            raise KeyboardInterrupt
        return broken.draw(rng, progress)

    unbroken, broken, resumed = course("a"), course("b"), course("b")
    with pytest.raises(KeyboardInterrupt):
        train(replace(broken, draw=cut_short))
    train(unbroken)
    train(resumed)
    states = (each.network.state_dict() for each in (unbroken, resumed))
    torch.testing.assert_close(*states, rtol=0, atol=0)


@pytest.mark.parametrize("pictures", [PICTURES.float(), PICTURES[:, 1:], PICTURES[:0]])
def test_pictures_of_another_kind_are_refused(pictures, tmp_path):
    with pytest.raises(InputError, match="uint8 pictures"):
        slot_course(TINY, pictures, 1, tmp_path / "checkpoint")


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_a_few_steps_halve_the_error(architecture, tmp_path):
    config = replace(TINY, architecture=architecture)
    course = slot_course(config, PICTURES[:4], 30, tmp_path / "checkpoint", batch=4, rate=0.03)

    def error():
        made = course.network.eval()(PICTURES[:4]).reconstruction()
        return (made - PICTURES[:4] / 255).square().mean()

    before = error()
    train(course)
    assert error() < before / 2
