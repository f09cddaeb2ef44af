import numpy as np
import pytest
from scipy import stats

from videosegmenter.report.intervals import paired_difference, resampled


def scores(values, videos=None):
    values = np.asarray(values, float)
    return {"video": np.arange(len(values)) if videos is None else np.array(videos), "j": values, "mvc8": values}


def difference(seeds, videos=None):
    draws = [resampled(scores(each, videos), "j_mean") for each in seeds]
    return paired_difference([(seed, gap) for seed, (gap, _) in enumerate(draws)], draws[0][1])


@pytest.mark.parametrize(("seed_sd", "video_sd", "noise_sd"), [(1, 0, 0.1), (0, 1, 0.1), (0.3, 1, 1), (0, 0, 1)])
@pytest.mark.parametrize("shape", [(2, 8), (3, 20)])
def test_intervals_cover_the_truth_at_least_95_percent_of_the_time(seed_sd, video_sd, noise_sd, shape):
    rng, covered = np.random.default_rng(0), []
    for _ in range(150):
        gaps = (
            rng.normal(0, seed_sd, (shape[0], 1)) + rng.normal(0, video_sd, shape[1]) + rng.normal(0, noise_sd, shape)
        )
        found = difference(gaps)
        covered.append(found.low <= 0 <= found.high)
    assert stats.binomtest(int(sum(covered)), len(covered), 0.95, "less").pvalue > 0.01


@pytest.mark.parametrize("across", ["seeds", "videos"])
def test_with_one_source_of_noise_it_is_the_paired_t_interval(across):
    gaps = np.array([0.01, 0.03, 0.02, 0.06, 0.04])
    found = difference(np.tile(gaps, (5, 1)) if across == "videos" else np.tile(gaps, (5, 1)).T)
    assert found.value == pytest.approx(3.2)
    assert (found.low, found.high) == pytest.approx(stats.ttest_1samp(100 * gaps, 0).confidence_interval(), abs=0.15)


def test_miou_is_pooled_over_the_resampled_videos():
    counts = np.array([[[8, 0], [10, 0], [8, 2]], [[1, 5], [1, 9], [5, 5]]])  # two frames: hits, truth and predicted
    draws, units = resampled({"video": np.array(["a", "b"]), "counts": counts}, "miou")
    both, only_a, only_b = (9 / 15 + 5 / 11) / 2, (8 / 10 + 0) / 2, (1 / 5 + 5 / 9) / 2
    assert (units, draws[0]) == (2, pytest.approx(100 * both))
    assert sorted(set(draws.round(6))) == pytest.approx(sorted(100 * np.array([both, only_a, only_b])))


def test_j_weighs_videos_alike_and_mvc_weighs_windows_alike():
    arrays = scores([np.nan, 1, 1, 1, 0], list("aaaab"))
    assert (resampled(arrays, "j_mean")[0][0], resampled(arrays, "mvc8")[0][0]) == pytest.approx((50, 75))


def test_a_lone_video_is_resampled_in_blocks_so_that_slow_changes_widen_the_interval():
    slow = np.repeat([0, 1, 0, 1], 25)
    widths = [np.ptp(difference([gaps, gaps], ["one"] * 100)[1:3]) for gaps in (slow, np.tile([0, 1], 50))]
    assert widths[0] > 10 * widths[1]
