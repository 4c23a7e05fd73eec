"""``cerebel demo``."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from cerebel.cli.output import JsonFlag, print_json, print_notes, progress_bar
from cerebel.support.files import check_writable, write_files


def demo(
    *, out: Annotated[Path, Parameter(name=["--out", "-o"])] = Path("cerebel-demo"), json: JsonFlag = False
) -> None:
    """Take a simulated motor from its log to C: fit a model, tune a controller and export it.

    Parameters
    ----------
    out
        The folder for the logs, the model, the controllers, the reports and the C.
    """
    from cerebel.cli import motor
    from cerebel.cli.fitting import FILE_NAMES, FitOutput
    from cerebel.cli.tuning import TuneOutput
    from cerebel.control.tuning import tune
    from cerebel.export import to_c
    from cerebel.logs import csv_text, read
    from cerebel.search import identify

    log, test, reference = (out / name for name in ("motor.csv", "motor_test.csv", "reference.csv"))
    tuned, sources = TuneOutput(out / "tuned"), [out / "firmware" / name for name in ("motor.h", "motor.c")]
    check_writable([log, test, reference, *(out / name for name in FILE_NAMES), *tuned.paths, *sources])
    tables = {log: motor.log(4000, seed=0), test: motor.log(1000, seed=1, size=0.8), reference: motor.reference(seed=0)}
    with progress_bar() as progress:
        found = identify(tables[log], ["voltage"], ["angle"], effort="quick", progress=progress)
        tuning = tune(found.best, tables[reference], motor.LIMITS, progress=progress)
    fitted, exported = FitOutput(found, out, read(tables[test])), to_c(tuning.controller, "motor")
    errors = {"controller": motor.true_error(tuning.controller), "pid": motor.true_error(tuning.pid)}

    files = fitted.files() | tuned.files(tuning) | {path: exported.files[path.name] for path in sources}
    write_files(files | {path: csv_text(table) for path, table in tables.items()})
    fitted.print_remarks()
    print_notes([*tuning.notes, *exported.notes])
    if json:
        later = {"reference": reference, "tune": tuned.summary(tuning), "c": sources, "true_rms_error": errors}
        print_json({"log": log, "test_log": test} | fitted.summary() | later)
        return
    print(f"Simulated a motor with stiction and a gravity load, and logged it in {log}")
    print(f"\n1. cerebel fit {log} --inputs voltage --outputs angle --effort quick -o {out}\n")
    fitted.print_summary()
    limits = "{:g} {:g}".format(*motor.LIMITS)
    print(f"\n2. cerebel tune {fitted.model_path} --reference {reference} --limits {limits} -o {out / 'tuned'}\n")
    tuned.print_summary(tuning)
    print(f"\n3. cerebel export {tuned.paths[0]} --to c --name motor -o {sources[0].parent}\n")
    print("C: {}, {}".format(*sources))
    print("\nRMS error of the simulated motor itself on a new reference:")
    print("{controller:.2g} rad with this controller, and {pid:.2g} rad with the PID.".format(**errors))
    print("\nOpen the reports in a browser. To do the same with a log of your own, start with: cerebel inspect LOG")
