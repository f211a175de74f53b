"""What the system tests share. conftest.py turns these into fixtures."""
from .machine import NOBODY, Host, skip_or_fail
from .program import Report, Stalltop
from .screen import Screen
from .wait import wait_for
from .workloads import Workloads

__all__ = ["NOBODY", "Host", "Report", "Screen", "Stalltop", "Workloads", "skip_or_fail",
           "wait_for"]
