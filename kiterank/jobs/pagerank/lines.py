"""PageRank in the `lines` stages: build, one job for each iteration, view."""

from functools import partial

from kiterank.jobs.pagerank.job import PageRankJob
from kiterank.runner.steps import Pipeline, Script, Step
from kitestream.pagerank.rule import scale_for


def pipeline(job: PageRankJob) -> Pipeline:
    opening_jobs = 2 if job.start else 1  # They build the records, and apply --start.
    # They apply --unseen, name the pages, and print.
    closing_jobs = int(job.options.unseen) + len(job.page_list_steps) + 1
    yield from job.read_pages(job.jobs_to_come(opening_jobs + closing_jobs))
    size = job.graph.input.size
    step = partial(Step, size=size, reducers=job.resources.reducers_for(size), check=job.check_pages)

    data = "Built" if job.start else "Data0"  # The name of the step that holds the newest records.
    counters = yield step(
        data,
        job.reading_mapper("pagerank_build_mapper.py"),
        Script(
            "pagerank_build_reducer.py", **job.rule_options, merge=job.merge, named=bool(job.page_list_steps)
        ),
        files=job.personalization_files,
        folders=job.page_list_steps,
        smallest_split=job.graph.smallest_split,
        check=job.check_input,
        doing="loading the links",
        later_jobs=job.jobs_to_come(opening_jobs - 1 + closing_jobs),
    ).reading(job.graph.input)
    job.take_graph(counters)
    job.pages = counters["pages"]

    if job.start:  # This is a step of its own, since it may need the number of pages.
        mapper = Script("pagerank_start_mapper.py")
        scaling = {"pages": job.pages, "convention": job.convention, "personalized": job.personalized}
        reducer = Script("pagerank_start_reducer.py", start=job.start, **scaling)
        counters = yield step(
            "Data0",
            mapper,
            reducer,
            files=job.start_files,
            folders=(data,),
            last_use=(data,),
            doing="setting the first ranks",
            later_jobs=job.jobs_to_come(closing_jobs),
        )
        job.take_start(counters)
        data = "Data0"

    scale = scale_for(job.options.convention, job.personalized) if job.personalized else None
    mapper = Script("pagerank_iterate_mapper.py", scale=scale)
    for number in range(1, job.updates + 1):
        before, data = (data,), f"Data{number}"
        reducer = Script(
            "pagerank_iterate_reducer.py", **job.update_options, **job.spreading_options(counters)
        )
        counters = yield step(
            data,
            mapper,
            reducer,
            folders=before,
            last_use=before,
            repeats_until=job.stopping_rule,
            doing=job.next_iteration,
            later_jobs=job.jobs_to_come(closing_jobs - 1),
        )
        job.take_update(counters)
        if job.may_stop:
            break

    if job.options.unseen:
        yield step(
            "Unseen",
            Script("pagerank_seen_mapper.py"),
            Script("pagerank_seen_reducer.py"),
            folders=(data,),
            last_use=(data,),
            is_kept=False,
            check=None,
            doing="marking the seen pages",
            later_jobs=closing_jobs - 1,
        )
        data = "Unseen"

    if job.page_list_steps:
        mapper, reducer = Script("pagerank_name_mapper.py"), Script("pagerank_name_reducer.py")
        inputs = (data, *job.page_list_steps)
        yield step(
            "Named",
            mapper,
            reducer,
            folders=inputs,
            last_use=inputs,
            is_kept=not job.options.unseen,
            check=None,
            doing="naming the pages",
            later_jobs=1,
        )
        data = "Named"

    view = {"format": job.format, "top": job.options.top}
    # The records of personalized ranks are already on the printed scale.
    scaling = {} if job.personalized else {"convention": job.convention, "pages": job.pages_if_probability}
    mapper = Script("pagerank_view_mapper.py", **view, **scaling, only=job.only)
    reducer = Script("pagerank_view_reducer.py", **view)
    counters = yield step(
        "Result", mapper, reducer, reducers=1, folders=(data,), final=True, doing="sorting the result"
    )
    job.check_only(counters)
