import subprocess
import sys

PROGRAM = """
import cerebel
cerebel.__path__.append(".")
from cerebel.caller import twice
print(twice())
"""


def test_compilation_is_announced_once_and_a_changed_callee_is_noticed(tmp_path, monkeypatch):
    monkeypatch.setenv("CEREBEL_CACHE", str(tmp_path / "cache"))
    header = "from cerebel.support.jit import kernel\n"
    (tmp_path / "caller.py").write_text(
        header + "from cerebel.callee import one\n@kernel\ndef twice(): return 2 * one()"
    )

    def run(value):
        (tmp_path / "callee.py").write_text(header + f"@kernel\ndef one(): return {value}")
        done = subprocess.run([sys.executable, "-B", "-c", PROGRAM], cwd=tmp_path, capture_output=True, text=True)
        return done.stdout.strip(), done.stderr.count("Compiling")

    assert [run(1), run(1), run(5)] == [("2", 1), ("2", 0), ("10", 1)]
