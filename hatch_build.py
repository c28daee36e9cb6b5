"""Puts `kitestream` in a wheel twice: at the top for the Master to import, and beside the scripts for workers."""

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class TreeHook(BuildHookInterface):
    def initialize(self, version, build_data):
        if version != "editable":
            build_data["force_include"] |= {
                "tasks.py": "kiterank/_tree/tasks.py",
                "streaming": "kiterank/_tree/streaming",
            }
