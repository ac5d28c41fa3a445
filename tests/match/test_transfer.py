from dataclasses import replace

import numpy as np
import pytest

from nyc3dgeo.match.measures import likeness
from nyc3dgeo.match.rendering import Transfer
from nyc3dgeo.match.surface import Picture, Surface
from nyc3dgeo.shapes.parts import PART_INDEX
from tests.match.studio import BLUE, RED, SIZE_PX, painted, posed, textured

CLEAR = np.ones(SIZE_PX, bool)


def picture(pose, image, is_clear=CLEAR):
    return Picture.of(image, is_clear, pose)


def textured_transfer(from_deg, to_deg):
    reference, target = (posed("midsize_sedan", each, 20) for each in (from_deg, to_deg))
    seen = picture(target, textured(target))
    return Transfer.of(Surface.of(picture(reference, textured(reference))), seen), seen


def errors(image, seen, where):
    return np.abs(image[where].astype(int) - seen.image[where]).max(axis=1)


@pytest.mark.parametrize(("from_deg", "to_deg"), [(30, 100), (140, 60), (40, 320)])
def test_a_known_texture_arrives_where_the_other_view_shows_it(from_deg, to_deg):
    transfer, seen = textured_transfer(from_deg, to_deg)
    arrived = transfer.is_local & seen.mask

    assert arrived.sum() > 0.3 * seen.mask.sum()
    assert np.median(errors(transfer.local, seen, arrived)) <= 4
    # A pixel from a surface in front would be far off in one channel.
    assert np.percentile(errors(transfer.local, seen, arrived), 97) <= 25


def test_what_the_reference_could_not_see_is_not_transferred():
    transfer, _ = textured_transfer(90, 270)
    is_door = transfer.parts == PART_INDEX["right_front_door"]

    assert is_door.sum() > 100
    assert not transfer.is_local[is_door].any()
    assert not transfer.quality[is_door].any()


def test_the_cabin_hides_the_boot_from_the_front():
    transfer, _ = textured_transfer(0, 170)
    is_lid = transfer.parts == PART_INDEX["boot"]

    assert transfer.is_local[transfer.parts == PART_INDEX["roof"]].mean() > 0.4
    assert transfer.is_local[is_lid].mean() < 0.1


def test_an_unseen_part_takes_its_twins_colour_or_else_its_likes():
    pose = posed("midsize_sedan", 90, 0)
    image = painted(pose, RED)
    parts = np.append(pose.shape.face_parts, -1)[pose.drawn(SIZE_PX).face]
    image[parts == PART_INDEX["left_front_door"]] = BLUE

    colours = Surface.of(picture(pose, image)).part_colours

    assert colours[PART_INDEX["right_front_door"]] == pytest.approx(BLUE, abs=12)
    red, green, blue = colours[PART_INDEX["cargo_box"]]
    assert red > 3 * max(green, blue)


def test_fusion_follows_good_pixels_and_falls_back_on_the_parts_colour():
    transfer, _ = textured_transfer(60, 90)
    door = transfer.parts == PART_INDEX["left_front_door"]
    spotted = replace(
        transfer, local=np.full_like(transfer.local, 180), by_part=np.full_like(transfer.local, 100)
    )

    def fused_at(quality):
        return np.median(replace(spotted, quality=np.full(door.shape, quality)).fused()[door])

    assert fused_at(1.0) == 180
    assert fused_at(0.0) == 100
    # The local term weighs twice the global one, so 153 rounds to the nearest label.
    assert fused_at(0.5) == 148


def test_the_background_and_an_occluder_leave_no_trace():
    pose, is_clear = posed("compact_suv", 50), CLEAR.copy()
    is_clear[:, :110] = False
    plain, busy = painted(pose, RED), painted(pose, RED, (0, 255, 0))
    busy[~is_clear] = BLUE

    a, b = (picture(pose, image, is_clear) for image in (plain, busy))

    assert a.mask.sum() > 1000
    np.testing.assert_array_equal(a.image, b.image)


def test_the_measure_is_one_for_equal_pictures_and_falls_with_paint_or_shape():
    def measured(name, paint):
        reference, target = posed(name, 30), posed("compact_suv", 100)
        seen = picture(target, painted(target, RED))
        transfer = Transfer.of(Surface.of(picture(reference, painted(reference, paint))), seen)
        assert likeness(seen.image, seen.image, seen.mask) == pytest.approx(1, abs=1e-4)
        return likeness(transfer.fused(), seen.image, transfer.overlap)

    same = measured("compact_suv", RED)

    assert same > measured("pickup", RED) + 0.03
    assert same > measured("compact_suv", BLUE) + 0.2
