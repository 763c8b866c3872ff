// All that a generated kernel builds on. It needs no header of NVIDIA's.
//
// A kernel is a struct with a method `run`. Its fields are 64-bit words, which the Rust file of the
// same name fills in the same order. Addresses are integers, and strides count bytes.

#ifndef ARRAX_CUH
#define ARRAX_CUH

// A formula may have steps that its result does not need.
#pragma nv_diag_suppress declared_but_not_referenced

#include "types.cuh"

#include "complex.cuh"
#include "special.cuh"
#include "functions.cuh"

#include "space.cuh"

#include "map.cuh"
#include "reduce.cuh"
#include "pipeline.cuh"
#include "scan.cuh"
#include "index.cuh"
#include "sort.cuh"
#include "random.cuh"
#include "window.cuh"

#endif
