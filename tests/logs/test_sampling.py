import numpy as np
import pandas as pd
import pytest

from cerebel import InputError, read
from cerebel.logs import align, gather
from cerebel.network import Channel

U, Y = [Channel("u", "V")], [Channel("y")]
EVEN = np.arange(1000) / 100


def log(time=EVEN):
    return pd.DataFrame({"time": time, "u": np.arange(len(time), dtype=float), "y": np.sin(np.arange(len(time)))})


def lengths(data):
    return [len(record.inputs) for record in data.records]


def echo(frame, sample_time=0.01):
    """What predict would write for a model that repeats its input."""
    aligned = align(frame, U, Y, sample_time)
    return aligned.to_frame([record.inputs for record in aligned.records], ["y"])


def noise(size, seed=0):
    return np.random.default_rng(seed).uniform(-size, size, len(EVEN))


@pytest.mark.parametrize(
    ("time", "step"),
    [
        (EVEN + noise(0.004), 0.01),
        (np.cumsum(0.01 + noise(0.003)), 0.01),
        (np.floor(EVEN + 0.37), 0.01),
        (np.round(EVEN * 0.125, 3), 0.00125),
        (np.arange(1000) // 8 * 0.08 + np.arange(1000) % 8 * 1e-6, 0.01),
        (np.where(np.arange(1000) % 97 == 50, EVEN + 0.01, EVEN).round(2), 0.01),
        (np.where(np.arange(1000) % 100 == 0, np.nan, EVEN), 0.01),
    ],
    ids=["jitter", "drift", "coarse", "rounded", "bursts", "late", "unstamped"],
)
def test_an_imperfect_clock_keeps_every_row(time, step):
    data = gather(log(time), "u", "y")
    assert data.sample_time == pytest.approx(step, rel=0.01)
    assert lengths(data) == [1000]
    assert np.array_equal(data.records[0].inputs[:, 0], np.arange(1000))
    assert echo(log(time), step).equals(pd.DataFrame({"y": np.arange(1000.0)}))


def test_gaps_and_restarts_split_records():
    time = np.concatenate([EVEN[:300], EVEN[:200] + 1e6, EVEN[:500]])
    data = gather(log(time), "u", "y")
    assert (lengths(data), data.sample_time) == ([300, 200, 500], 0.01)
    assert [word in note for word, note in zip(["restarts", "1 gap"], data.notes, strict=True)] == [True, True]
    assert lengths(gather(log(time), "u", "y", sample_time=0.02)) == [150, 100, 250]


def test_many_short_trials_keep_their_rate():
    data = gather(log(EVEN + np.arange(1000) // 25 * 5), "u", "y")
    assert (lengths(data), data.sample_time) == ([25] * 40, 0.01)


def test_lost_samples_keep_their_places():
    lost = np.random.default_rng(0).choice(np.arange(5, 995, 3), 80, replace=False)
    frame = log().drop(lost)
    data = gather(frame, "u", "y")
    (record,) = data.records
    assert data.sample_time == 0.01
    assert set(np.flatnonzero(np.isnan(record.outputs))) == set(lost)
    assert np.array_equal(record.inputs[lost, 0], lost - 1)
    assert np.array_equal(echo(frame)["y"], frame["u"])


@pytest.mark.parametrize("changed", [False, True])
def test_duplicates_are_dropped_and_still_predicted(changed):
    frame = log().iloc[np.sort([*range(1000), 0, 5, 5, 400, 999])].reset_index(drop=True)
    frame.loc[frame.duplicated(keep="last") & changed, "y"] = 0.5
    data = gather(frame, "u", "y")
    assert np.array_equal(data.records[0].outputs[:, 0], log()["y"])
    assert "5 rows with a duplicate" in data.notes[0]
    assert np.array_equal(echo(frame)["y"], frame["u"])


@pytest.mark.parametrize(
    "order", [np.arange(1000)[::-1], np.r_[:50, 51, 50, 52:1000], np.random.default_rng(0).permutation(1000)]
)
def test_rows_out_of_order_are_sorted_and_predicted_in_place(order):
    frame = log().iloc[order]
    assert np.array_equal(gather(frame, "u", "y").records[0].inputs[:, 0], np.arange(1000))
    assert np.array_equal(echo(frame)["y"], order)


def test_missing_inputs_are_held_briefly_or_split():
    frame = log()
    frame.loc[[100, 101, *range(500, 520)], "u"] = np.nan
    data = gather(frame, "u", "y")
    assert lengths(data) == [500, 480]
    assert data.records[0].inputs[99:103, 0].tolist() == [99, 99, 99, 102]
    assert echo(frame)["y"].isna().sum() == 20
    assert echo(frame, None)["y"].equals(frame["u"].rename("y"))
    assert sum(lengths(gather(frame, "u", "y", static=True))) == 978


def test_a_changing_rate_goes_onto_a_grid():
    time = np.concatenate([EVEN[:600], 6 + EVEN[:400] * 2])
    data = gather({"t": time, "u": time > 3, "y": 2 * time}, "u", "y")
    (record,) = data.records
    np.testing.assert_allclose(np.diff(record.time), 0.01)
    np.testing.assert_allclose(record.outputs[:, 0], 2 * record.time)


def test_a_table_of_interleaved_rates_goes_onto_the_outputs_grid():
    commands = pd.DataFrame({"time": EVEN[::10] + 0.003, "u": np.arange(100.0)})
    frame = pd.concat([commands, pd.DataFrame({"time": EVEN[::4], "y": EVEN[::4]})]).sort_values("time")
    data = gather(frame, "u", "y")
    (record,) = data.records
    assert data.sample_time == 0.04
    np.testing.assert_allclose(record.outputs[:, 0], record.time)
    assert np.array_equal(record.inputs[:, 0], np.floor((record.time - 0.003) * 10))
    assert np.array_equal(echo(frame, 0.04)["y"], record.inputs[:, 0])


def test_decimation_holds_commands_exactly():
    commands = np.random.default_rng(0).normal(size=200)
    frame = echo({"time": EVEN, "u": np.repeat(commands, 5)}, 0.05)
    assert list(frame) == ["time", "y"]
    assert np.array_equal(frame, np.column_stack([EVEN[::5], commands]))


def test_decimation_filters_what_would_alias():
    slow, buzz = np.sin(EVEN), np.cos(2 * np.pi * 9.8 * EVEN)
    (record,) = gather({"time": EVEN, "u": slow + buzz, "y": slow + buzz}, "u", "y", sample_time=0.1).records
    assert np.abs(record.inputs[1:, 0] - slow[10::10]).max() < 0.08
    assert np.abs(record.outputs[1:, 0] - slow[10::10]).max() < 0.03


def test_no_input_depends_on_the_future():
    first, second = noise(1), np.where(EVEN > 5.001, 100, noise(1))
    one, other = (echo({"time": EVEN, "u": u}, 0.05) for u in (first, second))
    assert one[:101].equals(other[:101])
    assert other["y"][101] == 100


def test_a_slower_log_and_a_wrong_unit_are_refused():
    with pytest.raises(InputError, match=r"every 0\.01 s, more slowly than the model's sample time of 0\.005 s"):
        echo(log(), 0.005)
    with pytest.raises(InputError, match=r"u is in mV in the table, but V in the model"):
        echo(log().rename(columns={"u": "U [mV]"}))
    assert len(echo(log().rename(columns={"u": "U (volts)"}))) == 1000


def test_logs_are_brought_to_the_slowest_rate_and_must_agree_in_units():
    data = gather([log(), log(EVEN * 2)], "u", "y")
    assert (data.sample_time, lengths(data)) == (0.02, [500, 1000])
    with pytest.raises(InputError, match=r"y is in deg in the table, but rad in an earlier log"):
        gather([log().rename(columns={"y": f"y [{unit}]"}) for unit in ("rad", "deg")], "u", "y")


def test_only_a_clock_is_taken_for_one():
    assert read({"T": 20 + np.sqrt(EVEN), "loop_time": 1 + noise(0.1), "t [°C]": EVEN}).sample_time is None
    assert (
        read(log().set_index(pd.date_range("2026", periods=1000, freq="5ms")).drop(columns="time")).sample_time == 0.005
    )
    assert gather(log().drop(columns="time"), "u", "y", sample_time=0.5).sample_time == 0.5


@pytest.mark.parametrize("name", ["dwell_time_ms", "time_ms"])
def test_a_channel_has_one_scale_whether_or_not_it_is_the_clock(name):
    assert read({name: [100, 200, 300]})[name][1] == read({name: [200]})[name][0]


def test_spikes_are_reported_and_mended_on_request():
    clean = np.sin(EVEN) + noise(0.02)
    pulses = np.where(np.arange(1000) % 200 == 7, 1.0, EVEN > 5)
    frame = {"time": EVEN, "u": pulses, "y": clean + 9 * np.isin(np.arange(1000), [100, 700, 701])}
    found, mended = gather(frame, "u", "y"), gather(frame, "u", "y", repair=True)
    assert "3 spikes in y, at 1 s, 7 s, 7.01 s" in found.notes[0]
    assert np.array_equal(found.records[0].outputs[:, 0], frame["y"])
    assert np.abs(mended.records[0].outputs[:, 0] - clean).max() < 0.04
    assert np.array_equal(mended.records[0].inputs[:, 0], pulses)


def test_an_oversampled_log_gets_a_suggestion():
    time = np.arange(20_000) / 1000
    frame = {"time": time, "u": np.sin(2 * time), "y": np.sin(2 * time - 1)}
    assert "--sample-time 0.05" in gather(frame, "u", "y").notes[0]
    assert not any("oversampled" in note for note in gather(frame, "u", "y", sample_time=0.05).notes)


def test_a_rising_output_named_like_time_is_not_resampled_against_itself():
    with pytest.raises(InputError, match="read as the time"):
        gather({"heat": noise(1), "t": np.cumsum(1.1 + noise(1))}, ["heat"], ["t"])
