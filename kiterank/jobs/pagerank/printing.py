"""The last steps of the `blocks` stages, where the task that iterates does not print the result itself."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

from kiterank.jobs.pagerank.job import PageRankJob
from kiterank.jobs.pagerank.plans import Planner
from kiterank.runner.steps import WHOLE_FILES, Pipeline, Script, Step

PRINTING_JOBS = 2  # Ranks and Result.


def forward(*kinds: str) -> Script:
    """Return the mapper that passes on only the messages of these kinds."""
    return Script("blocks/pagerank_block_forward_mapper.py", kinds=",".join(kinds))


def print_result(
    job: PageRankJob, plan: Planner, step: Callable[..., Step], names: str, remaining: tuple[str, ...]
) -> Pipeline:
    """Yield the steps Ranks and Result. `names` is the step that numbered the pages.

    Of the `remaining` steps, the last has the ranks, and the first knows which pages --unseen leaves out.
    """
    inputs = remaining[-1:]
    if job.options.unseen and len(remaining) > 1:
        # The first step has ranks too, those of the start. So a job of its own picks out the seen pages.
        yield step(
            "Seen",
            forward("seen"),
            folders=remaining[:1],
            is_kept=False,
            doing="finding the seen pages",
            later_jobs=PRINTING_JOBS,
        )
        inputs += ("Seen",)
    top = job.options.top
    if top and 0 < job.pages <= top:  # It would leave no page out.
        top = None
    parts = plan.parts(top)
    reducer = Script(
        "blocks/pagerank_block_ranks_reducer.py",
        convention=job.convention,
        personalized=job.personalized,
        pages=job.pages_if_probability,
        format=job.format,
        top=top,
        only=job.only,
        parts=parts,
    )
    counters = yield step(
        "Ranks",
        forward("ranks", "seen") if job.options.unseen else forward("ranks"),
        reducer,
        reducers=plan.partitions,
        folders=inputs,
        side=names,
        last_use=tuple({names, *remaining, *inputs}),
        is_kept=False,
        doing="naming the pages",
        later_jobs=1,
        check=job.check_pages,
    )
    job.check_only(counters)

    cuts = Path(job.resources.scratch, "cuts")
    cuts.write_text("".join(f"{line}\n" for (line,) in counters.sorted_messages("cut")))
    mapper = Script(
        "blocks/pagerank_block_view_mapper.py",
        format=job.format,
        parts=parts,
        cuts="cuts" if parts > 1 else None,
    )
    yield step(
        "Result",
        mapper,
        Script("blocks/pagerank_block_view_reducer.py", format=job.format, top=top),
        reducers=parts,
        folders=("Ranks",),
        ship={"cuts": str(cuts)} if parts > 1 else {},
        smallest_split=WHOLE_FILES,
        check=None if top or job.only or job.options.unseen else job.check_pages,
        final=True,
        doing="sorting the result",
    )
