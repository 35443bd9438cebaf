#!/usr/bin/env bash
# Installs scikit-learn, NumPy and mlpack, times them and newp on the same data, and prints the ratios.
# Requires Debian or Ubuntu, Python 3.11 or later, and micromamba. Arguments are passed to compare.py.
set -euo pipefail
cd "$(dirname "$0")/../.."
work_directory=target/peers
mkdir -p "$work_directory"

.ci/install g++ libcereal-dev libopenblas-dev dataset-fashion-mnist
[ -d "$work_directory/venv" ] || python3 -m venv "$work_directory/venv"
"$work_directory/venv/bin/pip" install --quiet numpy scipy scikit-learn
[ -d "$work_directory/conda" ] ||
    micromamba create --yes --quiet --prefix "$PWD/$work_directory/conda" -c conda-forge mlpack
[ "$work_directory/mlpack" -nt benches/peers/mlpack.cpp ] ||
    g++ -std=c++17 -O3 -march=native -fopenmp -DNDEBUG -DARMA_NO_DEBUG -DARMA_DONT_USE_WRAPPER \
        -idirafter "$work_directory/conda/include" benches/peers/mlpack.cpp -o "$work_directory/mlpack" -lopenblas

# Lets OpenBLAS select its fastest kernels for this CPU.
unset OPENBLAS_CORETYPE OPENBLAS_L2_SIZE
exec "$work_directory/venv/bin/python" benches/peers/compare.py "$@"
