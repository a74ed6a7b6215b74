"""What a case of verify_advice.py consists of."""
import re
from dataclasses import dataclass, field
from typing import Callable

from pyspark.sql import functions as F


@dataclass
class AdviceCase:
    """`job(spark, folder)` and `advised(spark, folder, fix)` return what must be the same, such as sorted rows."""
    name: str
    rule: str  # must be found in the job, and must not warn once the advice is followed
    fix: str  # the kind of the fix that is followed
    job: Callable
    advised: Callable  # gets the fix as the JSON report has it
    prepare: Callable = lambda spark, folder: None  # writes the input, in an application of its own
    conf: dict = field(default_factory=dict)


def paste(fix, holes, **names):
    """Runs the fix's PySpark with each <hole> filled in, and returns the names that it leaves."""
    code = next(snippet["code"] for snippet in fix["snippets"] if snippet["language"] == "pyspark")
    names["F"] = F
    exec(re.sub(r"<([a-z][^<>\n]*)>", lambda hole: holes[hole[1]], code), names)
    return names


def rows_of(frame):
    return sorted(tuple(row) for row in frame.collect())
