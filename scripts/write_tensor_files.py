"""Writes the files of internal/tensorfile/testdata with the real NumPy, ml_dtypes and safetensors.

Usage: python scripts/write_tensor_files.py FOLDER
"""

import sys
from pathlib import Path
from typing import Any

import ml_dtypes
import numpy as np
from safetensors.numpy import save_file

FLOATS = ["float16", "bfloat16", "float32", "float64", "float8_e4m3fn", "float8_e5m2"]
DTYPES: dict[str, Any] = {
    name: getattr(ml_dtypes, name, name) for name in [*FLOATS, "bool", "int8", "uint8", "int16", "int32", "int64"]
}


def ramp(name: str) -> np.ndarray:
    """A 2x3x4 array that the Go tests compute too. Every dtype holds it exactly."""
    steps = np.arange(24).reshape(2, 3, 4) % 7
    if name == "bool":
        return steps > 3
    return (steps if name == "uint8" else steps - 3 if "int" in name else (steps - 3) / 2).astype(DTYPES[name])


def write_formats(folder: Path) -> None:
    arrays: dict[str, Any] = {name: ramp(name) for name in DTYPES}
    save_file(arrays, folder / "dtypes.safetensors", metadata={"made by": "safetensors"})
    np.savez(folder / "dtypes.npz", **arrays)
    np.savez_compressed(folder / "compressed.npz", **arrays)
    fortran: dict[str, Any] = {name: np.asfortranarray(a) for name, a in arrays.items()}
    np.savez(folder / "fortran.npz", **fortran)
    # The types of ml_dtypes have no byte order.
    swapped: dict[str, Any] = {
        name: a if hasattr(ml_dtypes, name) else a.astype(a.dtype.newbyteorder(">")) for name, a in fortran.items()
    }
    np.savez_compressed(folder / "big-endian.npz", **swapped)
    for version in 1, 2, 3:
        with (folder / f"version{version}.npy").open("wb") as file:
            np.lib.format.write_array(file, ramp("float32"), version=(version, 0))


def write_oddities(folder: Path) -> None:
    edges: dict[str, Any] = {
        "scalar": np.array(2.5),
        "empty": np.zeros((0, 3), np.float32),
        "wide": np.array([2**63 - 1, -(2**63), 2**53 + 1]),
        "uint16": ramp("bfloat16").view(np.uint16),
        "int16": ramp("bfloat16").view(np.int16),
        "uint8": ramp("float8_e4m3fn").view(np.uint8),
        "uint32": ramp("int32").view(np.uint32),
        "complex": np.ones(2, np.complex64),
    }
    save_file(edges, folder / "edges.safetensors")
    np.savez(
        folder / "edges.npz",
        **edges,
        swapped=ramp("bfloat16").view(np.uint16).astype(">u2"),
        text=np.array("note"),
        record=np.zeros(2, [("a", "f4"), ("b", "i4")]),
        pickled=np.array([{}], object),
    )


if __name__ == "__main__":
    write_formats(Path(sys.argv[1]))
    write_oddities(Path(sys.argv[1]))
