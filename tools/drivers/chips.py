"""The stub devices, and what their drivers say of a module."""

import os
import subprocess
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Driver:
    manifest: str
    shim: str
    # The variable that tells the shim which chip to be.
    chooser: str
    # The driver's names for its statistics.
    instructions: str
    registers: str
    spills: tuple[str, ...]


# RADV spills scalar registers into vector ones, which costs little, so those do not count.
RADV = Driver("radeon", "amdgpu", "AMDGPU_GPU_ID", "Instructions", "VGPRs", ("Spilled VGPRs",))
ANV = Driver(
    "intel",
    "intel",
    "INTEL_STUB_GPU_PLATFORM",
    "Instruction Count",
    "Max live registers",
    ("Spill Count",),
)
DRIVERS = {
    **dict.fromkeys(["navi21", "navi31", "renoir", "polaris10"], RADV),
    **dict.fromkeys(["tgl", "dg2", "mtl"], ANV),
}
# RADV on its stub crashes after some 500 pipelines in one process, whichever they are.
BATCH = 200


class Failure(Exception):
    pass


@dataclass(frozen=True)
class Code:
    instructions: int
    registers: int
    spills: int


@dataclass(frozen=True)
class Chip:
    name: str
    # Where tools/unpack-debian has put Mesa.
    mesa: Path
    # The program made of statistics.c.
    statistics: Path

    def run(self, command: list[str | Path]) -> subprocess.CompletedProcess[str]:
        driver, libraries = DRIVERS[self.name], self.mesa / "libraries"
        manifest = str(self.mesa / f"usr/share/vulkan/icd.d/{driver.manifest}_icd.json")
        environment = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith(("VK_", "TUFF_VULKAN_"))
        } | {
            driver.chooser: self.name,
            "VK_DRIVER_FILES": manifest,
            "LD_LIBRARY_PATH": str(libraries),
            "LD_PRELOAD": str(libraries / f"lib{driver.shim}_noop_drm_shim.so"),
            "MESA_SHADER_CACHE_DISABLE": "true",
            "TUFF_VULKAN_NO_CACHE": "1",
            "TUFF_VULKAN_STUB": "1",
        }
        return subprocess.run(command, env=environment, capture_output=True, text=True)

    def compile(self, modules: list[Path], are_own: bool) -> dict[Path, Code]:
        """Of modules made for another device, it leaves out those that need what this one lacks."""
        batches = (modules[at : at + BATCH] for at in range(0, len(modules), BATCH))
        return {path: code for it in batches for path, code in self.batch(it, are_own).items()}

    def batch(self, modules: list[Path], are_own: bool) -> dict[Path, Code]:
        driver = DRIVERS[self.name]
        done = self.run([self.statistics, "own" if are_own else "foreign", *modules])
        lines = [line.split("\t") for line in done.stdout.splitlines()]
        if done.returncode:
            culprit = lines[-1][0] if lines else "the device"
            raise Failure(f"{culprit} stopped the driver:\n{done.stderr}")
        compiled = {}
        for path, *fields in lines:
            if fields[0].startswith("error"):
                raise Failure(f"{path} does not compile ({fields[0]}):\n{done.stderr}")
            if not fields[0].startswith("lacks"):
                figures = {name: int(value) for name, value in (f.split("=") for f in fields)}
                spills = sum(figures[name] for name in driver.spills)
                code = Code(figures[driver.instructions], figures[driver.registers], spills)
                compiled[Path(path)] = code
        return compiled
