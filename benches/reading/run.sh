#!/usr/bin/env bash
# Times reading files of mixed columns with newp, pandas, polars and SciPy. Requires Linux and Python 3.11 or later.
# The arguments are the formats, of csv, arff, xlsx, xls and ods. The default is all of them.
set -euo pipefail
cd "$(dirname "$0")/../.."
work_directory=target/reading
mkdir -p "$work_directory"

[ -d "$work_directory/venv" ] || python3 -m venv "$work_directory/venv"
"$work_directory/venv/bin/pip" install --quiet fastexcel numpy odfpy pandas polars python-calamine scipy xlsxwriter xlwt
worker=$(cargo bench --no-run --features excel --bench reading_worker 2>&1 | tee /dev/stderr | sed -n 's/.*Executable.*(\(.*\))/\1/p')
exec "$work_directory/venv/bin/python" benches/reading/compare.py "$worker" "$work_directory" "$@"
