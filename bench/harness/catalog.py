"""Every workload: which program runs it, what it does and what it should gain."""

from dataclasses import dataclass, replace
from fnmatch import fnmatchcase

NO_LOSS = 0.95
SMALLEST_BUDGET = 64 << 10


@dataclass(frozen=True)
class Workload:
    name: str
    pattern: str
    target: float = NO_LOSS
    group: str = ""
    program: str = ""  # in the build folder, a script in python/, or an installed tool
    routine: str = ""  # its name in that program, or its h5bench configuration
    options: str = ""  # for the connector
    budget_at_scale_1: int = 0
    source: str = ""  # the workload whose file is this one's input
    writes: bool = True
    reads_back: bool = False
    lzf: bool = False

    def connector_options(self, scale: float) -> list[str]:
        options = [self.options] if self.options else []
        if self.budget_at_scale_1:
            options.append(f"budget={max(SMALLEST_BUDGET, round(self.budget_at_scale_1 * scale))}")
        return options


WORKLOADS: dict[str, Workload] = {}
W = Workload


def add(group: str, program: str, *workloads: Workload) -> None:
    for workload in workloads:
        routine = workload.routine or workload.name
        WORKLOADS[workload.name] = replace(workload, group=group, program=program, routine=routine)


def add_variant(name: str, suffix: str, options: str, target: float) -> None:
    base = WORKLOADS[name]
    variant = replace(base, name=f"{name}_{suffix}", pattern=f"{name} with {options}")
    WORKLOADS[variant.name] = replace(variant, options=options, target=target)


def add_over_budget(name: str, data_bytes: int, target: float = NO_LOSS) -> None:
    WORKLOADS[f"{name}_4x_budget"] = replace(
        WORKLOADS[name],
        name=f"{name}_4x_budget",
        pattern=f"{name} with data four times the budget",
        group="budget",
        budget_at_scale_1=data_bytes // 4,
        target=target,
    )


add(
    "patterns",
    "serial",
    W("append", "100 open datasets, each extended by 100 B 2,000 times", 1.3),
    W("reopen", "500 such appends to each, opened by name every time", 5),
    W("sequential", "200,000 adjacent 100 B records, contiguous", 1.7),
    W("shuffled", "200,000 records of 100 B in random order", 8),
    W("shuffled_chunked", "records in random order, in 128 KiB chunks", 10),
    W("sparse", "chunked records in random order, with a gap after each", 8),
    W("columns", "a contiguous 3,000 x 700 array, a column a call", 80),
    W("gzip_across", "60 frames, shuffle and gzip, chunks 30 frames deep", 60),
    W("gzip_aligned", "compressed frames, one chunk a frame", 3),
    W("large", "8 datasets of 64 MiB, one call each"),
    W("tiny_sets", "9,000 times: create, write 160 B, close"),
    W("read_back", "100,000 records, each read straight after its write", reads_back=True),
)
add_variant("gzip_across", "1_thread", "threads=1", 20)
add_variant("gzip_aligned", "1_thread", "threads=1", 2)
add(
    "shapes",
    "serial",
    W("backwards", "50,000 records from last to first"),
    W("overlapping", "100,000 windows, each over three quarters of the last"),
    W("strided", "64 interleaved channels, 256 samples a call"),
    W("points", "a 2-D array, 16 random points a call"),
    W("tiles_2d", "a contiguous array in tiles of 16 x 16"),
    W("pencils_3d", "a chunked cube in lines along the first axis"),
    W("slices_4d", "a chunked 4-D array in planes across the last axis"),
    W("ghost_cells", "mesh blocks, picked out of padded memory"),
    W("converted", "60,000 rows of doubles stored as floats"),
    W("big_endian", "60,000 rows stored big-endian"),
    W("fields", "a compound of six fields, one field a call"),
)
add(
    "habits",
    "serial",
    W("write_multi", "H5Dwrite_multi of a record to 16 datasets"),
    W("many_datasets", "4,000 open datasets, 10 appends each"),
    W("many_files", "1,000 files, 40 appends each"),
    W("flush_often", "appends, with a flush after every fifth"),
    W("read_only", "reads 200,000 records", source="sequential", writes=False),
    W("metadata_only", "4,000 groups with attributes and links", writes=False),
)
add(
    "replicas",
    "serial",
    W("event_writer", "root_serialization: 400 datasets reopened for each event"),
    W("realm_runs", "Realm: a 3-D hyperslab for each run of 32 elements"),
    W("realm_elements", "Realm: a 3-D hyperslab for each element"),
    W("realm_fill", "Realm: subregions filled from a 64 KiB block"),
    W("qmcpack", "QMCPACK: open, add a row, close; a flush every 10 rows"),
)
add_over_budget("sequential", 200_000 * 104)
add_over_budget("shuffled_chunked", 200_000 * 104)
add_over_budget("columns", 3000 * 700 * 8, 3)
add_over_budget("gzip_across", 60 * 180 * 360 * 8, 5)
add(
    "libraries",
    "high_level",
    W("do_append", "H5DOappend of 30,000 rows"),
    W("packet_table", "H5PTappend of 100,000 packets"),
    W("table_append", "H5TBappend_records of 5,000 records"),
)
add(
    "libraries",
    "netcdf",
    W("nc_records", "netCDF-C: 20 variables, 1,000 records"),
    W("nc_frames", "netCDF-C: 200 contiguous frames, converted to float"),
    W("nc_deflate_rows", "netCDF-C: 60 compressed frames, a row a call"),
)
add("libraries", "nccopy", W("nccopy_deflate", "nccopy -s -d 4 of 50 MB", 3, source="nc_frames"))
add(
    "libraries",
    "fortran",
    W("fortran_rows", "Fortran: a 400 x 2,000 matrix, a row a call"),
    W("fortran_append", "Fortran: 60,000 columns appended"),
)
add(
    "cases",
    "with_h5py.py",
    W("case01_lzf_frames", "h5py: lzf frames into automatic chunks", 20, lzf=True),
    W("case02_resize_append", "h5py: grow by a row, assign the tail"),
    W("case03_tiny_chunks", "h5py: blocks into one-element chunks"),
    W("case09_swmr_flush", "h5py: SWMR, gzip, a flush after each element"),
    W("case12_reopen_gzip", "h5py: look up by name and append, gzip", 6),
)
add("cases", "with_netCDF4.py", W("case06_netcdf_planes", "netCDF4: planes of the last axis", 10))
add(
    "python",
    "with_h5py.py",
    W("h5py_gzip_large", "h5py: one 30 MB write with shuffle and gzip", 3),
    W("h5py_slices", "h5py: a[:, i] = column"),
    W("h5py_fancy", "h5py: a[eight random rows] = block"),
    W("h5py_resize", "h5py: frames appended along the last axis"),
    W("h5py_compound", "h5py: one compound record a call"),
    W("h5py_strings", "h5py: one variable-length string a call"),
    W("h5py_fixed_strings", "h5py: one fixed-length string a call"),
)
add("python", "with_netCDF4.py", W("netcdf4_steps", "netCDF4: compressed time steps"))
add(
    "python",
    "with_tables.py",
    W("pytables_earray", "PyTables: EArray.append of a row"),
    W("pytables_table", "PyTables: Table.append of 10 records, zlib"),
)
add("python", "with_pandas.py", W("pandas_append", "pandas: HDFStore.append", reads_back=True))
add(
    "mpi",
    "mpi",
    W("mpi_collective", "40 datasets, 600 collective steps of 200 B a rank", 8),
    W("mpi_collective_chunked", "small collective steps, chunked", 8),
    W("mpi_independent", "small independent steps, contiguous"),
    W("mpi_independent_chunked", "small independent steps, chunked"),
    W("mpi_append", "10 datasets, extended before each collective step"),
    W("mpi_gzip", "4 compressed datasets, 400 collective steps"),
    W("mpi_columns", "a contiguous array, a column a rank and call"),
    W("mpi_large", "8 datasets, 16 MiB a rank and call"),
)
add_variant("mpi_independent", "relaxed", "mpi=relaxed", 1.8)
add_variant("mpi_independent_chunked", "relaxed", "mpi=relaxed", 1.8)
add_variant("mpi_gzip", "relaxed", "mpi=relaxed", 20)
add(
    "h5bench",
    "h5bench_write",
    W("h5bench_small", "write: 500 steps of 256 particles a rank", 2.2, routine="small.cfg"),
    W(
        "h5bench_interleaved",
        "small collective writes to a compound's fields",
        4,
        routine="interleaved.cfg",
    ),
    W("h5bench_large", "write: 4 MiB a call", routine="large.cfg"),
)
add(
    "h5bench",
    "h5bench_hdf5_iotest",
    W("h5bench_iotest", "iotest: 20 steps of 500 arrays of 2 x 2", 7, routine="iotest.ini"),
)
add(
    "h5bench",
    "h5bench_write_unlimited",
    W("h5bench_unlimited", "write_unlimited: 50 compressed steps", routine="unlimited.cfg"),
)
for kernel in ("read", "overwrite", "append"):
    add(
        "h5bench",
        f"h5bench_{kernel}",
        W(
            f"h5bench_{kernel}",
            f"{kernel}, on the file of h5bench_unlimited",
            routine=f"{kernel}.cfg",
            source="h5bench_unlimited",
            writes=kernel != "read",
        ),
    )


def select(patterns: list[str]) -> list[Workload]:
    """The workloads whose name or group matches a pattern, in catalog order; all if none given."""

    def matching(pattern: str) -> set[str]:
        glob = pattern.strip().lower()
        names = {
            name
            for name, workload in WORKLOADS.items()
            if fnmatchcase(name, glob) or fnmatchcase(workload.group, glob)
        }
        if not names:
            raise ValueError(f"no workload or group matches {pattern!r}; --list shows them")
        return names

    chosen = set().union(*map(matching, patterns or ["*"]))
    return [workload for name, workload in WORKLOADS.items() if name in chosen]
