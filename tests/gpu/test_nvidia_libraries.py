"""What NVIDIA's own libraries can say without a GPU. It runs last, on what the others generated."""

import ctypes
import re
import sys

import pytest
import stand_in
from harness.isolation import run_python
from harness.values import generator

SAMPLE = 30
"""Without `--full`, the generated kernels to compile besides one of each template and function."""
SHARDS = 4


@pytest.fixture
def nvrtc(driver):
    return stand_in.from_nvidia("cu13/lib/libnvrtc.so.13") or pytest.skip("needs NVRTC")


def texts(strings):
    return (ctypes.c_char_p * len(strings))(*[text.encode() for text in strings])


def complaints(library, kernel, architecture):
    """NVRTC's log for a kernel, with the headers and options that arrax gave along with it."""
    headers, program = sorted(kernel.parent.glob("*.cuh")), ctypes.c_void_p()
    contents, names = texts([it.read_text() for it in headers]), texts([it.name for it in headers])
    source = kernel.read_bytes()
    library.nvrtcCreateProgram(ctypes.byref(program), source, None, len(headers), contents, names)
    options = (kernel.parent / "options").read_text().replace("sm_90", architecture).split()
    status, size = (
        library.nvrtcCompileProgram(program, len(options), texts(options)),
        ctypes.c_size_t(),
    )
    library.nvrtcGetProgramLogSize(program, ctypes.byref(size))
    library.nvrtcGetProgramLog(program, log := ctypes.create_string_buffer(size.value))
    library.nvrtcDestroyProgram(ctypes.byref(program))
    return status, log.value.decode()


def generated(is_full):
    """The kernels of the newest headers: all, or those that show something new and a sample."""
    folder = max(stand_in.KERNELS.iterdir(), key=lambda path: (path / "options").stat().st_mtime)
    kernels, seen = sorted(folder.glob("*.cu")), set()
    for at, position in enumerate(generator("kernels").permutation(len(kernels))):
        templates = set(re.findall(r"\b[A-Z][a-z]\w*[a-z]\b", kernels[position].read_text()))
        if is_full or at < SAMPLE or templates - seen:
            yield kernels[position]
        seen |= templates


@pytest.mark.parametrize("shard", range(SHARDS))
@pytest.mark.parametrize("architecture", ["sm_80", "sm_90"])
def test_nvrtc_compiles_the_generated_kernels(nvrtc, architecture, shard, is_full):
    library, kernels = ctypes.CDLL(str(nvrtc)), list(generated(is_full))[shard::SHARDS]
    assert kernels
    for kernel in kernels:
        assert complaints(library, kernel, architecture) == (0, ""), kernel.read_text()


def test_arrax_gets_machine_code_from_nvrtc(nvrtc, tmp_path):
    code = f"""if True:
        import pytest, sys
        sys.path.remove({str(stand_in.PACKAGES)!r})
        from arrax import np
        with pytest.raises(RuntimeError, match="cuModuleLoadData.*image is invalid"):
            np.ones(2, device="cuda")
    """
    run_python(code, ARRAX_CACHE_DIR=str(tmp_path))
    (cubin,) = [path.read_bytes() for path in (tmp_path / "kernels").iterdir()]
    for_cuda = 190
    assert (cubin[:4], int.from_bytes(cubin[18:20], sys.byteorder)) == (b"\x7fELF", for_cuda)
    assert b"\0run\0" in cubin


def test_the_stand_ins_constants_are_nvidias(driver):
    """The stand-ins for the driver and NVRTC are compiled against NVIDIA's headers themselves."""
    names = ["cu13/include/cublas_api.h", "cu13/include/library_types.h"]
    paths = list(map(stand_in.from_nvidia, [*names, "cudnn/include/cudnn_graph.h"]))
    if not all(paths):
        pytest.skip("needs cuBLAS and cuDNN")
    headers = "".join(path.read_text() for path in paths)
    ours = (stand_in.SOURCES / "libraries.cpp").read_text()
    for name, value in re.findall(r"\b([A-Z]\w+) = (\d+)", ours):
        if name not in ("FAILING", "ATOMIC", "USABLE", "WORKSPACE"):
            short = re.sub("^CU(BLAS|DNN)_", "", name)
            assert re.search(rf"\bCU\w+_{short} *= *{value}\b", headers), name
