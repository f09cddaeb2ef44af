import numpy as np
from matplotlib.ft2font import FT2Font

from videosegmenter.video.lettering import font_for, label
from videosegmenter.video.overlay import Overlay

PALETTE = [(200, 0, 0), (0, 200, 0), (0, 0, 200)]


def shows(image, colour):
    return (image == colour).all(axis=2).any()


def test_each_class_is_blended_with_its_colour_and_named_in_the_legend():
    mask = np.zeros((200, 300), np.uint8)
    mask[:, 150:] = 2
    image = np.full((200, 300, 3), 100, np.uint8)
    painted = Overlay(["road", "sky", "car"], PALETTE, opacity=0.25)(image, mask)
    np.testing.assert_array_equal(painted[:160], (0.75 * image + 0.25 * np.array(PALETTE)[mask])[:160])
    assert all(shows(painted[160:], colour) for colour in PALETTE)
    assert (image == 100).all()


def test_a_legend_too_long_for_the_frame_names_the_classes_in_view():
    palette = [(class_id, 255 - class_id, 7) for class_id in range(150)]
    mask = np.full((120, 160), 140, np.uint8)
    mask[:40] = 3
    painted = Overlay([f"class {n}" for n in range(150)], palette)(np.zeros((120, 160, 3), np.uint8), mask)
    assert [class_id for class_id, colour in enumerate(palette) if shows(painted, colour)] == [3, 140]


def test_a_tiny_frame_is_not_hidden_by_text():
    image, mask = np.zeros((16, 16, 3), np.uint8), np.ones((16, 16), np.uint8)
    assert (Overlay(["a", "b", "c"], PALETTE, title="run")(image, mask) == (0, 100, 0)).all()


def test_names_in_other_scripts_are_drawn_with_their_own_letters():
    drawn = [label(name, 20) for name in ("дорога", "δρόμος", "طريق", "\U0010fffd" * 6, "two\nlines $x^$")]
    assert len({image.tobytes() for image in drawn}) == len(drawn)


def test_a_character_that_the_usual_font_lacks_is_taken_from_another():
    script_g = "\N{SCRIPT SMALL G}"  # in the STIX fonts that come with matplotlib
    assert not FT2Font(font_for("g")).get_char_index(ord(script_g))
    assert FT2Font(font_for(script_g)).get_char_index(ord(script_g))
