"""A simulated judge, for the `record` hook of `Repo.simulate`."""

from tests.support.repo import Plant

# How often the agent does what a lesson says: without it, and with it.
WORKS = (0.2, 0.95)
HABIT = (1, 0.9)  # the lapses when it is shown let the judge prove that it can catch one
IGNORED = (0.1, 0.1)

SESSIONS = 300


def judge(habits, *, error=0.02, watched=(), **fields):
    """`habits` are by the lesson's name. Each may be a function of the session.

    The judge misses lapses, and errs either way on relevance, at the rate `error`.
    Lessons that are `watched` are checked wherever their situation comes up, as archived ones are.
    `fields` go into each row.
    """

    def record(session):
        def as_judged(answer):
            return answer != (session.rng.random() < error)

        checks = {}
        for name in sorted(session.kept | session.withheld | (session.present & set(watched))):
            habit = habits[name](session) if callable(habits[name]) else habits[name]
            is_clean = session.rng.random() < habit[name in session.kept]
            followed = as_judged(is_clean) or is_clean
            relevant = as_judged(name in session.present)
            checks[f"lessons/{name}.md"] = {
                "relevant": relevant,
                "followed": followed if relevant else None,
            }
        return {"checks": checks, **fields}

    return record


def with_habits(repo, habits, *, sessions=SESSIONS, rate=0.4, **options):
    """Lessons that leave the grade alone, withheld from half of their matches."""
    plants = [Plant(name, rate) for name in habits]
    options.setdefault("record", judge(habits))
    return repo.simulate(sessions, *plants, epsilon=0.5, **options)
