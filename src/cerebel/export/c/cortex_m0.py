"""What an export costs on a Cortex-M0, measured by running it in an emulator."""

import io
import shutil
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from typing import Any

import numpy as np

from cerebel.export.c.exporting import CExport
from cerebel.export.c.host import built
from cerebel.export.c.trials import make_trials
from cerebel.support.errors import import_extra

_COMPILER = "arm-none-eabi-gcc"
_OPTIONS = ["-mcpu=cortex-m0", "-mthumb", "-O2", "-I.", "-ffunction-sections", "-fdata-sections"]
_LINKING = ["--specs=nano.specs", "--specs=nosys.specs", "-nostartfiles", "-Wl,--gc-sections"]
_MEMORY = 1 << 26
_STACK_SIZE = 1 << 20
_RETURN, _ARGUMENTS = 0x100, _MEMORY - 2 * _STACK_SIZE
_PAINT = b"\xa5"
_ROWS = 12
_ENOUGH_INSTRUCTIONS = 2_000_000  # a large model is measured on fewer rows


@dataclass(frozen=True)
class Cost:
    """Bytes of flash (with library routines), stack and state, and the most instructions in one call."""

    flash: int
    stack: int
    state: int
    instructions: int


def can_measure() -> bool:
    """Whether the cross-compiler and the emulator are installed."""
    return bool(shutil.which(_COMPILER) and find_spec("unicorn") and find_spec("elftools"))


class Chip:
    """An emulated Cortex-M0 that holds the named ``functions`` of some C ``files``, and all that they call."""

    def __init__(self, files: dict[str, str], functions: list[str]) -> None:
        unicorn = import_extra("unicorn", "emulator")
        roots = [f"-Wl,--entry={functions[0]}", *(f"-Wl,--undefined={name}" for name in functions)]
        with built(files, [_COMPILER], _OPTIONS + _LINKING + roots) as path:
            program = import_extra("elftools.elf.elffile", "emulator").ELFFile(io.BytesIO(path.read_bytes()))
        self._registers = unicorn.arm_const
        # Adding UC_MODE_MCLASS would silently select a Cortex-M33.
        self._cpu = unicorn.Uc(unicorn.UC_ARCH_ARM, unicorn.UC_MODE_THUMB)
        self._cpu.ctl_set_cpu_model(self._registers.UC_CPU_ARM_CORTEX_M0)
        self._cpu.mem_map(0, _MEMORY)
        stored = [s for s in program.iter_sections() if s["sh_addr"] and s["sh_type"] != "SHT_NOBITS"]
        for section in stored:
            self._cpu.mem_write(section["sh_addr"], section.data())
        self.flash = sum(section["sh_size"] for section in stored)
        symbols = program.get_section_by_name(".symtab")
        self._entries = {name: symbols.get_symbol_by_name(name)[0]["st_value"] for name in functions}
        self._cpu.mem_write(_MEMORY - _STACK_SIZE, _PAINT * _STACK_SIZE)
        self._cpu.hook_add(unicorn.UC_HOOK_BLOCK, self._count)
        self._length = cache(self._block_length)
        self._instructions = 0

    def _block_length(self, address: int, size: int) -> int:
        halves, count, at = np.frombuffer(self._cpu.mem_read(address, size), "<u2"), 0, 0
        while at < len(halves):
            at, count = at + (2 if halves[at] >= 0xE800 else 1), count + 1  # Thumb's 32-bit encodings
        return count

    def _count(self, cpu: Any, address: int, size: int, _: Any) -> None:
        self._instructions += self._length(address, size)

    def call(self, function: str, *arrays: np.ndarray) -> int:
        """Call a function with up to four arrays, which it may change, giving the number of instructions run."""
        names, places = self._registers, np.cumsum([_ARGUMENTS, *(array.nbytes // 8 * 8 + 8 for array in arrays)])
        for i, array in enumerate(arrays):
            self._cpu.mem_write(int(places[i]), array.tobytes())
            self._cpu.reg_write(names.UC_ARM_REG_R0 + i, int(places[i]))
        self._cpu.reg_write(names.UC_ARM_REG_SP, _MEMORY)
        self._cpu.reg_write(names.UC_ARM_REG_LR, _RETURN | 1)
        self._instructions = 0
        self._cpu.emu_start(self._entries[function] | 1, _RETURN)
        for place, array in zip(places, arrays, strict=False):
            array.flat[:] = np.frombuffer(self._cpu.mem_read(int(place), array.nbytes), array.dtype)
        return self._instructions

    @property
    def stack(self) -> int:
        """The deepest that the stack has been written, in bytes."""
        return len(self._cpu.mem_read(_MEMORY - _STACK_SIZE, _STACK_SIZE).lstrip(_PAINT))


def measure(export: CExport) -> Cost:
    """Compile an export with ``arm-none-eabi-gcc -O2`` and run it on rows from its training range.

    Conversions to and from fixed point are left out, as a linker leaves them out.
    """
    subject, formats, network = export.subject, export.formats, export.subject.network
    init, step = (f"{export.name}_{function}{'_fixed' * bool(formats)}" for function in ("init", "step"))
    step = step if network.n_states else f"{export.name}_predict{'_fixed' * bool(formats)}"
    chip = Chip(export.files, [step, init] if network.n_states else [step])
    trial = make_trials(subject)[0]
    rows, history = trial.inputs[:_ROWS], trial.history
    if formats:
        rows, history = formats.inputs.integers(rows), formats.history(1).integers(history)
    dtype = "int16" if formats else "float32"
    rows, history = rows.astype(dtype), history.astype(dtype)
    words = network.n_states * (2 if export.arithmetic == "paired float" else 1)
    state = [np.zeros(words, np.int32)] if words else []
    if state:
        chip.call(init, *state, *np.hsplit(history, [network.n_inputs]))
    splits = np.cumsum([len(channels) for channels in subject.groups.values()])[:-1]
    counts: list[int] = []
    for row in rows:
        if sum(counts) < _ENOUGH_INSTRUCTIONS:
            counts.append(chip.call(step, *state, *np.split(row, splits), np.zeros(network.n_outputs, row.dtype)))
    return Cost(chip.flash, chip.stack, 4 * words, max(counts))
