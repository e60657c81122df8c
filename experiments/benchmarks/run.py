"""Every benchmark, on whichever device JAX finds. Run it as `run.py [WORD ...]`.

First the comparisons with peers, then a table of every feature, cold and warm. Words pick the
scripts and the rows whose names hold one of them. Peers that are not installed are left out.
"""

import subprocess
import sys
from pathlib import Path

SCRIPTS = (
    "solve",
    "derivatives",
    "nash",
    "design",
    "simulate",
    "bayes",
    "samplers",
    "oracle",
    "sweep",
    "gpu",
)
HERE = Path(__file__).parent


def python(*arguments, **options):
    """Each job has its own process, and so the whole device, an empty cache and its own peak."""
    return subprocess.run([sys.executable, *arguments], cwd=HERE, check=False, **options)


def main(words):
    def wanted(names):
        return [name for name in names if not words or any(word in name for word in words)]

    python("-c", "import jax; print('JAX', jax.__version__, 'on', jax.devices()[0].device_kind)")
    failed = [name for name in wanted(f"{x}.py" for x in SCRIPTS) if python(name).returncode]
    code = "import cases; print(cases.HEADER, *cases.CASES, sep='\\n')"
    header, *names = python("-c", code, stdout=subprocess.PIPE, text=True).stdout.splitlines()
    print(header, flush=True)
    failed += [name for name in wanted(names) if python("cases.py", name).returncode]
    sys.exit(f"Failed: {'; '.join(failed)}" if failed else 0)


if __name__ == "__main__":
    main(sys.argv[1:])
