"""The `lifecycle` command."""

import gc
import os
import sys


def main() -> None:
    gc.disable()  # a run makes millions of objects, and no cycles worth collecting
    # The hook runs at every step of the agent, so it does without click.
    arguments = sys.argv[1:]
    if arguments == ["hook"] or arguments[:-1] in (["hook", "--agent"], ["hook", "--run"]):
        from lifecycle.harnesses.hook import run_hook

        run_hook(
            agent=arguments[-1] if "--agent" in arguments else None,
            run=arguments[-1] if "--run" in arguments else None,
        )
        return
    # The matrices are small, and threads only cost time. But `run` hands its environment on.
    if "run" not in sys.argv:
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    from lifecycle.cli.main import cli

    try:
        cli(prog_name="lifecycle")
    finally:
        gc.freeze()  # or Python would search all of them for cycles as it exits


if __name__ == "__main__":
    main()
