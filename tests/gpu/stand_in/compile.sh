#!/bin/sh
# Builds KERNEL.cu into KERNEL.so for the host. What would fault on a GPU traps here.
set -e
kernel=$1 host=${1%/*}/host
[ -e "$kernel.so" ] && exit
flags="-std=c++17 -O0 -w -pipe -fPIC -fvisibility=hidden -fno-gnu-unique -fno-exceptions -fno-asynchronous-unwind-tables
    -ffp-contract=off -fsanitize=alignment,bounds,bool,shift-exponent,integer-divide-by-zero -fsanitize-undefined-trap-on-error"

if [ ! -e "$host" ]; then
    draft=$host.$$
    mkdir "$draft"
    cp "${1%/*}"/*.cuh "$draft"
    # The one change to the source: an instruction in PTX becomes a call of the same name.
    sed -Ei '/asm\(/{ s/asm\("([a-z0-9.]+) %0, %1;" : "=."\((\w+)\) : "."\((\w+)\)\)/\2 = \1(\3)/; s/\./_/g }' "$draft"/*.cuh
    { cat "${0%/*}/device.h"; echo '#include "arrax.cuh"'; } >"$draft/all.h"
    g++ $flags -x c++-header "$draft/all.h"
    mv -T "$draft" "$host" 2>/dev/null || rm -r "$draft"
fi

{
    cat "$kernel.cu"
    echo 'extern "C" __global__ const size_t stand_in_parameter_bytes = sizeof(Kernel);'
    echo 'extern "C" __global__ void stand_in_call(void* kernel) { run(*(Kernel*)kernel); }'
} | g++ $flags -I "$host" -include all.h -x c++ - -shared -nostdlib -s -o "$kernel.$$"
mv "$kernel.$$" "$kernel.so"
