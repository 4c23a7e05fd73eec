import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cerebel import InputError, read
from cerebel.logs import csv_text, gather, reading, text

TIME = np.arange(120) / 50
VOLTS, SPEED = np.random.default_rng(0).normal(0, [[3], [900]], (2, 120)).round(4)


def rows(form="{:.2f},{:.4f},{:.4f}", time=TIME):
    return [form.format(*row) for row in zip(time, VOLTS, SPEED, strict=True)]


def table(*lines, end="\n"):
    return end.join(line for part in lines for line in ([part] if isinstance(part, str) else part)) + end


def clock(form, start="2026-01-31 23:59:59"):
    stamps = pd.Timestamp(start) + pd.to_timedelta(np.arange(120) * 20, unit="ms")
    return rows("{},{},{}", stamps.strftime(form))


def german(content):
    return content.translate(str.maketrans(",.", ".,"))


HEADER, ROWS = "time,volts,speed", rows()
TABBED, ALIGNED = rows("{}\t{}\t{}"), rows("{:10.2f} {:12.4f} {:12.4f}")
FORMS = {
    "clean": table(HEADER, ROWS),
    "windows": table(HEADER, ROWS, end="\r\n") + "\x1a",
    "old mac": table(HEADER, ROWS, end="\r"),
    "no final line break": table(HEADER, ROWS).rstrip(),
    "double spaced": table(HEADER, ROWS, end="\r\r\n"),
    "utf-16": table("time\tvolts\tspeed", TABBED).encode("utf-16"),
    "byte order mark": table(HEADER, ROWS).encode("utf-8-sig"),
    "padded by a memory card": table(HEADER, ROWS) + "\0" * 500,
    "boot noise": b"\xff\x00\xfe\x81\x1b[0m\r\nrst:0x1 (POWERON),boot:0x13\nload:0x3f,len:4\n"
    + table(HEADER, ROWS).encode(),
    "quoted": table('"time","volts","speed"', rows('"{}","{}","{}"')),
    "line break in a name": table('time,"volts\n[V]",speed', ROWS),
    "line break in a remark": table(HEADER + ",remark", ROWS[0] + ',"one,\ntwo"', [row + ",ok" for row in ROWS[1:]]),
    "rare remarks": table(HEADER + ",remark", ROWS[:9], ROWS[9] + ",step", ROWS[10:]),
    "remarks full of spaces": table("volts,note,time,speed", rows("{1},run 1 of 2,{0},{2}")),
    "trailing commas": table(HEADER, rows("{},{},{},")),
    "trailing comma in the header": table(HEADER + ",", ROWS),
    "index column": table("," + HEADER, [f"{n},{row}" for n, row in enumerate(ROWS)]),
    "pipes": table("| time | volts | speed |", "|---|---|---|", rows("| {} | {} | {} |")),
    "decimal commas": table("Prüfstand;;", "time;volts;speed", "s;V;°/s", german(table(rows("{};{};{}")))).encode(
        "cp1252"
    ),
    "decimal commas and tabs": german(table("time\tvolts\tspeed", TABBED)),
    "decimal commas and spaces": german(table("time volts speed", ALIGNED)),
    "decimal commas in quotes": table(HEADER, [german(row).replace(";", ",") for row in rows('"{}";"{}";"{}"')]),
    "thousands points": german(table("time;volts;speed", rows("{};{};{:,.4f}"))),
    "thousands commas": table(HEADER, rows('{},{},"{:,.4f}"')),
    "typographic minus": table(HEADER, ROWS).replace("-", "\N{MINUS SIGN}"),
    "fortran exponents": table("time volts speed", [row.replace("E", "D") for row in rows("{:.9E} {:.9E} {:.9E}")]),
    "units in cells": table(HEADER, rows("{:.0f} ms,{} V,{}rpm", TIME * 1000)),
    "settings above": table("Device,DAQ,2", "Gain,1,2", "rate,bits,n", "50,12,120", "", HEADER, ROWS),
    "long preamble": table([f"setting {n},{n}" for n in range(150)], "***End_of_Header***", HEADER, ROWS),
    "group names above": table("Clock,Input,Output", HEADER, "[s],[V],[rpm]", ROWS),
    "message below the header": table(HEADER, "starting now", "# one,two,three", ROWS),
    "messages among the rows": table(HEADER, ROWS[:50], "WARN: 12.5 A, slowing", "# pause", "", ",,", ROWS[50:]),
    "header every page": table(HEADER, ROWS[:50], HEADER, ROWS[50:]),
    "header after a reset": table(ROWS[:9], HEADER, ROWS[9:]),
    "totals": table(HEADER, ROWS, "", "Total,1.5,2.5", "Mean,0.1,0.2"),
    "header in a comment": table("# motor step test", "# time volts speed", ALIGNED),
    "commas in the comment only": table("# time, volts, speed", ALIGNED),
    "aligned with units": table("  time [s]   volts [V]  speed (rpm)", "  --------   ------  ------", ALIGNED),
    "aligned with long names": table("  elapsed time     volts     speed", ALIGNED),
    "uneven tabs": table("time\t\tvolts\tspeed", rows("{}\t{}\t\t{}")),
    "printed lists": table(HEADER, rows("[{}, {}, {}]")),
    "whole lines in quotes": table(f'"{HEADER}"', rows('"{},{},{}"')),
    "semicolon at the end": table(HEADER, rows("{},{},{};")),
    "totals without a label": table(HEADER, ROWS, ",1.5,2.5"),
    "short names below a title": table("motor test,bench 2,monday", "t,volts,speed", ROWS),
    "labview": table("Samples\t120\t120\t", "X0\t0.0\t0.0\t", "***End***\t\t\t", "Time\tvolts\tspeed\tComment", TABBED),
    "serial plotter": table("ready", rows("time:{}, volts:{}, speed:{}")),
    "serial monitor": table(["10:15:00.020 -> " + row for row in [HEADER, *ROWS]]),
    "microseconds": table("t_us,volts,speed", rows(time=TIME * 1e6)),
    "millis": table("millis,volts,speed", rows(time=TIME * 1e3 + 812)),
    "spreadsheet days": table(HEADER, rows("{},{},{}", 46085.5 + TIME / 86400)),
    "epoch seconds": table("timestamp,volts,speed", rows(time=TIME + 1.7e9)),
    "epoch nanoseconds": table("%time,volts,speed", rows("{},{},{}", np.arange(120) * 20_000_000 + 17 * 10**17)),
    "seconds and nanoseconds": table(
        "stamp.sec,stamp.nanosec,volts,speed",
        rows("{},{},{}", [f"{n // 50},{n % 50 * 20_000_000}" for n in range(120)]),
    ),
    "iso": table(HEADER, clock("%Y-%m-%dT%H:%M:%S.%f+02:00")),
    "iso between spaces": table("time volts speed", clock("%Y-%m-%d %H:%M:%S.%f")).replace(",", " "),
    "day first": table(HEADER, clock("%d/%m/%Y %H:%M:%S.%f", "2026-03-04 23:59:59")),
    "month first": table(HEADER, clock("%m/%d/%Y %I:%M:%S.%f %p", "2026-03-04 23:59:59")),
    "date apart": table("date," + HEADER, clock("%d.%m.%Y,%H:%M:%S.%f")),
    "minutes and seconds": table(HEADER, clock("%M:%S.%f")),
}


@pytest.fixture
def save(tmp_path):
    def write(content):
        path = tmp_path / "run.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_record(save, form):
    data = gather(read(save(FORMS[form])), "volts", "speed")
    (record,) = data.records
    assert data.sample_time == 0.02
    np.testing.assert_allclose(np.hstack([record.inputs, record.outputs]).T, [VOLTS, SPEED], rtol=1e-14)


@pytest.mark.parametrize("form", [form for form in FORMS if form != "long preamble"])  # the first block holds that
def test_block_size_changes_nothing(save, monkeypatch, form):
    whole = read(save(FORMS[form]))
    monkeypatch.setattr(text, "_BLOCK", 700)
    pieces = read(save(FORMS[form]))
    pd.testing.assert_frame_equal(pieces.to_frame(), whole.to_frame())
    assert pieces.notes == whole.notes


def test_units_are_kept_apart_from_names(save):
    log = read(save(table("Time [ms],Volts (V),speed_rad_s,q[0],y(k)", rows("{},{},{},1,2", TIME * 1000))))
    assert log.units == {"Time": "s", "Volts": "V", "speed_rad_s": "rad/s", "q[0]": "", "y(k)": ""}
    assert np.array_equal(log["Volts (V)"], VOLTS)
    assert np.array_equal(log["time"], TIME)
    assert read(save(FORMS["decimal commas"])).units["speed"] == "°/s"


@pytest.mark.parametrize("content", [table(ROWS), table("motor test", TABBED), table(ALIGNED)])
def test_no_header_gives_numbered_columns(save, content):
    log = read(save(content))
    assert (log.channels, log.sample_time) == (["col1", "col2", "col3"], 0.02)
    assert np.array_equal(log["2"], VOLTS)


@pytest.mark.parametrize("header", ["time,1,2", "0,1,2"])
def test_names_may_be_numbers(save, header):
    assert np.array_equal(read(save(table(header, ROWS)))["2"], SPEED)


def test_one_column_and_one_row(save):
    assert np.array_equal(read(save(table("speed", rows("{2}"))))["speed"], SPEED)
    assert np.array_equal(read(save(german(table("speed", rows("{2}")))))["speed"], SPEED)
    assert read(save("a,b\n1,2")).to_frame().to_dict("list") == {"a": [1], "b": [2]}


def test_points_among_whole_numbers_mark_thousands(save):
    assert read(save("ticks;n\n800;1\n1.200;2\n"))["ticks"].tolist() == [800, 1200]
    assert read(save("ticks;n\n8.000;1\n1.200;2\n"))["ticks"].tolist() == [8, 1.2]


def test_twin_names_are_never_picked_silently(save):
    log = read(save(table("time,x,x", ROWS)))
    with pytest.raises(InputError, match="x_col2, x_col3"):
        log["x"]


@pytest.mark.parametrize("last", ["2.40,-1.2", "2.40,-1.2000,", "2.40,-1.2000,35.1", "2.40,-1.2000,-", "2."])
def test_a_cut_last_line_is_reported(save, last):
    log = read(save(table(HEADER, ROWS) + last))
    assert np.array_equal(log["speed"], SPEED)
    assert log.notes == ["The last line of run.csv (line 122) is cut off, and was left out."]


@pytest.mark.parametrize(
    "line", ["1.00,2.5", "1.00,2.51.02,3.5,4.5", "1.00,1.5,n/a", "1.00,1.5,#DIV/0!", "1.00,1.5,inf"]
)
def test_a_lost_value_keeps_its_place(save, line):
    speed = read(save(table(HEADER, ROWS[:50], line, ROWS[51:])))["speed"]
    np.testing.assert_array_equal(speed, np.where(np.arange(120) == 50, np.nan, SPEED))


def test_a_repeated_header_splits_a_log_without_time(save):
    lines = rows("{1},{2}")
    data = gather(save(table("volts,speed", lines[:50], "reset", "\ufeffvolts,speed", lines[50:])), "volts", "speed")
    assert [len(record.inputs) for record in data.records] == [50, 70]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (table("title", HEADER, ROWS[:9], "", "0.18,1,1.2.3", ROWS[10:]), "run.csv, line 13, column speed: '1.2.3'"),
        (table(HEADER, "0.00,x1,1", ROWS[1:]), "line 2, column volts"),
        (table(HEADER, ROWS[:9], "0.1?,1,1", ROWS[10:]), "line 11, column time"),
        (table(HEADER, ROWS[:9], "0.18,1,2\0\0\0003", ROWS[10:]), "line 11, column speed"),
        (table(HEADER, rows("{},{} V,{}"), "2.4,3 mV,1"), "line 122, column volts: '3 mV' is not in V"),
        (table(HEADER, ROWS[:50], "time,speed,volts", ROWS[50:]), "other columns on line 52"),
        (table(HEADER, ROWS).replace(".", ","), "line 1 names 3 columns but line 2 has 6"),
        (table(HEADER, ROWS[:80], rows("{},{}")[80:]), "do not have the usual 3 values"),
        (table("volts\tspeed", [f"{n}\t1,{n + 100}" for n in range(50)]), "decimal comma or a thousands comma"),
        (table(HEADER), "no rows of numbers"),
        (np.random.default_rng(0).bytes(50_000), "run.csv"),
        ("", "is empty"),
    ],
    ids=range(12),
)
def test_doubtful_files_are_refused(save, content, message):
    with pytest.raises(InputError, match=message):
        gather(read(save(content)), "volts", "speed")


def test_a_damaged_cell_in_an_unused_column_does_not_stop_a_fit(save):
    path = save(table(HEADER + ",state", ROWS[0] + ",oops", [row + ",1" for row in ROWS[1:]]))
    assert len(gather(path, "volts", "speed").records[0].inputs) == 120


def test_size_limits(save, monkeypatch):
    with pytest.raises(InputError, match="over 20,000 columns"):
        read(save("1," * 30_000 + "1\n"))
    monkeypatch.setattr(reading, "MOST_BYTES", 1000)
    with pytest.raises(InputError, match="the limit"):
        read(save(FORMS["clean"]))


@given(
    values=st.lists(st.tuples(*[st.floats(-1e300, 1e300)] * 3), min_size=1, max_size=30),
    separator=st.sampled_from(",;\t "),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_any_numbers_come_back(tmp_path_factory, values, separator, encoding):
    frame = pd.DataFrame(values, columns=["größe", "left", "right"])
    path = tmp_path_factory.mktemp("numbers") / "run.txt"
    path.write_text(csv_text(frame).replace(",", separator), encoding)
    pd.testing.assert_frame_equal(read(path).to_frame(), frame, rtol=1e-12, atol=1e-300)


@given(st.text(alphabet='0123456789.,;:-e \t\n"#tx', max_size=80))
def test_any_text_gives_a_log_or_a_message_of_our_own(tmp_path_factory, content):
    path = tmp_path_factory.mktemp("text") / "run.txt"
    path.write_text(content)
    try:
        outcome = len(read(path).to_frame())
    except InputError as error:
        outcome = error.__cause__ is None
    assert outcome


def test_written_text_stays_text():
    frame = pd.DataFrame({"=cmd()": [-0.1, np.nan, 1e-300], "a,b": ["@x", "-1.5", 'left "hard"'], "n": [1, 2, 3]})
    assert csv_text(frame) == '\'=cmd(),"a,b",n\n-0.1,\'@x,1\nNaN,-1.5,2\n1e-300,"left ""hard""",3\n'
