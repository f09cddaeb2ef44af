import pytest
import torch

from videosegmenter.models.colours import colour_votes


@pytest.mark.parametrize("width", [72, 75])  # on and off the neighbourhoods' grids
def test_pixels_on_the_wrong_side_of_a_draft_vote_by_their_colour(width):
    frame = torch.zeros(1, 3, 40, width)
    frame[:, 0, :, :30], frame[:, 2, :, 30:] = 1, 1  # red, then blue
    draft = (torch.arange(width) >= 33).float().expand(1, 40, -1)  # three pixels late
    votes = colour_votes(frame, torch.stack([1 - draft, draft], dim=1))
    torch.testing.assert_close(votes.sum(dim=2), torch.ones(1, 4, 40, width))
    assert (votes[0, 1:, 1, :, 30:36] > 0.7).all()
    assert (votes[0, 1:, 0, :, 24:30] > 0.7).all()
