"""The settings of one Streaming job. All exist in Hadoop 2.7 or are ignored by it; --define overrides any."""

from __future__ import annotations

from hdfs.dfs import IMPATIENT
from kiterank.options import RunOptions
from kiterank.steps import WHOLE_FILES, Step, jvm_heap
from runtime.splits import compression

# A job under this size spends most of its time waiting for polls and for the JIT.
SMALL = 512 << 20
# A job under this size runs inside its application master, and starts no other container.
TINY = 32 << 20
# Java reserves over a gigabyte of address space by default, and YARN kills for that too.
JVM = "-XX:+UseSerialGC -XX:+IgnoreUnrecognizedVMOptions -XX:CompressedClassSpaceSize=96m -XX:ReservedCodeCacheSize=64m"


# With an input format that puts several files in one split, which by default would also send the offsets.
COMBINING = {
    "stream.map.input.ignoreKey": "true",
    "mapreduce.input.fileinputformat.split.maxsize": str(128 << 20),
}


def settings_for(step: Step, options: RunOptions, may_be_uber: bool) -> dict[str, str]:
    heap = jvm_heap(options.memory)
    small = step.size < SMALL
    jvm = JVM + (" -XX:TieredStopAtLevel=1" if small else "")
    reducers = step.reducers if step.reducer else 0
    # In a later split of a .bz2 file, nobody could say which line is bad.
    whole = any(compression(file.path) == ".bz2" for file in step.files)
    settings: dict[str, object] = {
        **IMPATIENT,
        "mapreduce.job.reduces": reducers,
        "mapreduce.job.maps": options.mappers or (1 if step.size < TINY else 2),
        "mapreduce.input.fileinputformat.split.minsize": WHOLE_FILES if whole else step.smallest_split,
        "mapreduce.map.memory.mb": options.memory,
        "mapreduce.reduce.memory.mb": options.memory,
        "mapreduce.map.java.opts": f"-Xmx{heap}m {jvm}",
        "mapreduce.reduce.java.opts": f"-Xmx{heap}m {jvm}",
        "mapreduce.task.io.sort.mb": 16 if step.size < TINY else min(heap // 3, 2047),
        # A cluster's own defaults must not change what the next step, or the user, finds.
        "mapreduce.output.fileoutputformat.compress": "false",
        "mapreduce.fileoutputcommitter.marksuccessfuljobs": "true",
        "stream.jobconf.truncate.limit": 20000,
    }
    if not step.foreign and not step.combiner:
        # Otherwise Hadoop adds a tab to each line that has none.
        settings["stream.reduce.output" if step.reducer else "stream.map.output"] = "keyonlytext"
    if options.queue:
        settings["mapreduce.job.queuename"] = options.queue
    if small:
        uber = may_be_uber and step.size < TINY and reducers <= 1
        settings |= {
            "mapreduce.client.progressmonitor.pollinterval": 100,
            "yarn.client.application-client-protocol.poll-interval-ms": 50,
            "yarn.app.mapreduce.am.scheduler.heartbeat.interval-ms": 100,
            "yarn.app.mapreduce.am.resource.mb": options.memory if uber else 1024,
            "yarn.app.mapreduce.am.command-opts": f"-Xmx{max(heap, 256)}m {jvm}",
            "mapreduce.job.ubertask.enable": str(uber).lower(),
            # A reducer that waits for mappers holds a container that they could use.
            "mapreduce.job.reduce.slowstart.completedmaps": 1,
        }
    return {key: str(value) for key, value in settings.items()}
