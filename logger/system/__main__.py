import sys

from logger.paths import Paths
from roadpulse.errors import RoadpulseError


def main(job: str) -> None:
    """Each job imports only what it needs, since the network waits for one of them at every start."""
    paths = Paths()
    if job == "settings":
        from logger.system.plan import apply_plan, plan_system
        from roadpulse.settings import load_settings

        settings, mistakes = load_settings(paths.settings)
        plan = plan_system(settings)
        apply_plan(plan)
        for line in (*mistakes, *(f"{paths.settings}: {mistake}" for mistake in plan.mistakes)):
            print(line, file=sys.stderr)
    elif job == "clock":
        from logger.system.clock import set_clock

        set_clock(paths.requests / "clock")
    elif job == "grow":
        from logger.system.card import grow_partition

        grow_partition(paths.state)
    else:
        raise RoadpulseError(f"{job!r} is no job. Give settings, clock or grow.")


if __name__ == "__main__":
    try:
        main(" ".join(sys.argv[1:]))
    except RoadpulseError as error:
        sys.exit(str(error))
