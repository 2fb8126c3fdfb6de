"""`make soak`: a thousand alerts through 360 faults, then a day of signal."""

import argparse
import sys
import tempfile
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1]))

from support.soak import soak_alerts, soak_memory

# The allocator takes about 1 MB more to settle. A leak of one byte a reading would be 8 MB.
MAX_GROWTH_KB = 2048


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    seed = parser.parse_args().seed
    with tempfile.TemporaryDirectory() as folder:
        counts = soak_alerts(Path(folder), 1000, 360, seed, wait_for_repeats=True)
    print("No stored alert was lost, and none had two ids.")
    print("No phone was told that an unacknowledged urgent alert had closed.")
    print(", ".join(f"{name}: {count}" for name, count in counts.items()), flush=True)
    with tempfile.TemporaryDirectory() as folder:
        sizes_kb = soak_memory(Path(folder), hours=24)
    print("Resident kB after each hour of signal:", *sizes_kb)
    if sizes_kb[-1] - sizes_kb[0] > MAX_GROWTH_KB:
        sys.exit(f"Memory grew by more than {MAX_GROWTH_KB} kB.")


if __name__ == "__main__":
    main()
