"""The Streaming protocol: records, counters, the partitioner and errors."""
