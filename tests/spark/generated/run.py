"""Runs generated skewed queries on a real Spark, pastes in the code of every fix, and compares rows and columns.

The times in each query's log are rewritten to follow its tasks' rows: see event_log.py.
"""
import argparse
import json
import os
import subprocess
import sys
import tempfile
import textwrap
import time
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

import judge
import pyspark
from plans import plan_line
from queries import make_query
from scala_shell import run_scala
from session import Session, in_short

MIN_SHARE_WITH_CODE = 0.8


@dataclass
class Outcome:
    query: object
    found_skew: bool = False
    has_code: bool = False
    faults: set = field(default_factory=set)

    def add(self, faults, snippet=None):
        if not faults:
            return
        if not self.faults:
            print(f"\n=== Query {self.query.number}\n{self.query.text}")
        for kind, description in faults:
            self.faults.add(kind)
            label = f"{snippet.kind} in {snippet.language}: " if snippet else ""
            print(f"--- Query {self.query.number}: {kind}: {label}{description}")
        if snippet:
            print(textwrap.indent(snippet.code, "    "))


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("skewscope", type=Path, help="the executable")
    parser.add_argument("numbers", type=int, nargs="*", help="the queries to run, in place of --first and --count")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--first", type=int, default=1)
    parser.add_argument("--count", type=int, default=300)
    parser.add_argument("--scala-every", type=int, metavar="N",
                        help="run the Scala of queries whose number N divides; 0 for none (default: 10, or 1 for "
                             "named queries)")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="save each query's log and text")
    parser.add_argument("--plans", type=Path, metavar="FILE", help="save the plans and their truth as JSON lines")
    options = parser.parse_intermixed_args()
    if not os.access(options.skewscope, os.X_OK):
        parser.error(f"{options.skewscope} is not an executable")
    if options.scala_every is None:
        options.scala_every = 1 if options.numbers else 10
    options.numbers = options.numbers or range(options.first, options.first + options.count)
    if not options.numbers or min(options.numbers) < 0:
        parser.error("give at least one query, and no negative number")
    for name in ("skewscope", "keep", "plans"):
        setattr(options, name, getattr(options, name) and getattr(options, name).resolve())
    return options


def skew_finding(skewscope, log):
    output = subprocess.check_output([skewscope, "analyze", "--format", "json", log])
    return next((each for each in json.loads(output)["applications"][0]["findings"] if each.get("dataSkew")), None)


def save_log(query, events, options, folder):
    log = (options.keep or folder) / f"{query.number}.log"
    log.write_text("".join(json.dumps(event, separators=(",", ":")) + "\n" for event in events))
    if options.keep:
        inputs = "".join(f"\n{name}: {sql}" for name, sql in query.inputs.items())
        log.with_suffix(".txt").write_text(f"{query.text}\n{inputs}\n")
    return log


def truth_of(session, query, result):
    top_count = session.paste("sql", judge.top_count_sql(query))
    entering = session.paste("sql", "SELECT * FROM orders_df").result() if query.aggregated else None
    if error := top_count.result().error:
        raise RuntimeError(error)
    return judge.Truth(query, result.result(), entering, top_count.result().rows[0][0])


def check(session, outcome, options, for_scala):
    """Judges one query, but for its Scala, which goes to for_scala. Returns its line of the plans."""
    query, verified = outcome.query, []
    session.prepare(query)
    events, result = session.record(query)
    truth = truth_of(session, query, result)
    if finding := skew_finding(options.skewscope, save_log(query, events, options, session.folder)):
        snippets = judge.snippets_of(finding)
        outcome.found_skew, outcome.has_code = True, any(snippet.is_fix for snippet in snippets)
        outcome.add(list(judge.advice_faults(finding)))
        pasted = [(each, session.paste(each.language, each.code)) for each in snippets if each.language != "scala"]
        for snippet, future in pasted:
            faults = judge.code_faults(truth, snippet, future.result())
            outcome.add(faults, snippet)
            if not faults:
                verified.append(snippet)
        if options.scala_every and query.number % options.scala_every == 0:
            for_scala += [(outcome, truth, snippet) for snippet in snippets if snippet.language == "scala"]
    return plan_line(query, session.spark.version, events, verified, session.folder)


def check_all(options, folder):
    outcomes, for_scala, plans = [], [], []
    session = Session(folder)
    start = time.monotonic()
    for number in options.numbers:
        outcome = Outcome(make_query(options.seed, number))
        outcomes.append(outcome)
        try:
            plans.append(check(session, outcome, options, for_scala))
        except Exception as error:  # the query or the analysis failed, and the other queries may not
            outcome.add([(judge.BAD_QUERY, in_short(error))])
        if len(outcomes) % 25 == 0:
            print(f"{len(outcomes)} queries in {time.monotonic() - start:.0f} s", file=sys.stderr)
    session.stop()
    print(f"\n{(time.monotonic() - start) / len(outcomes):.1f} s a query, on Spark {pyspark.__version__}")
    if options.plans:
        options.plans.write_text("".join(plans))
    if for_scala:
        start = time.monotonic()
        results = run_scala([(truth.query, snippet.code) for _, truth, snippet in for_scala], folder, session.placed)
        for (outcome, truth, snippet), result in zip(for_scala, results):
            outcome.add(judge.code_faults(truth, snippet, result), snippet)
        print(f"\n{len(for_scala)} Scala snippets in {time.monotonic() - start:.0f} s")
    return outcomes


def summarise(outcomes):
    """Prints the counts, which are of queries, and returns whether the run passed."""
    def line(label, chosen):
        numbers = [outcome.query.number for outcome in outcomes if chosen(outcome)]
        print(f"{label}: {len(numbers)}" + (f" ({' '.join(map(str, numbers))})" if numbers else ""))

    print(f"\nqueries: {len(outcomes)}")
    line("no skew found", lambda outcome: not outcome.found_skew)
    for kind in judge.FAULTS:
        line(kind, lambda outcome: kind in outcome.faults)
    line("skew found, but no code", lambda outcome: outcome.found_skew and not outcome.has_code)
    families = Counter(outcome.query.family for outcome in outcomes)
    with_code = Counter(outcome.query.family for outcome in outcomes if outcome.has_code)
    share = with_code.total() / len(outcomes)
    print(f"with code: {with_code.total()} ({share:.0%})")
    for family, count in families.most_common():
        print(f"  {family}: {with_code[family]} of {count}")
    return share >= MIN_SHARE_WITH_CODE and not any(outcome.faults for outcome in outcomes)


def main():
    options = parse_arguments()
    sys.stdout.reconfigure(line_buffering=True)
    os.environ.update(SPARK_HOME=str(Path(pyspark.__file__).parent), SPARK_LOCAL_IP="127.0.0.1",
                      PYSPARK_PYTHON=sys.executable)
    os.environ.pop("SKEWSCOPE_CENSUS_URL", None)  # or a pasted census would be posted there
    if options.keep:
        options.keep.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        outcomes = check_all(options, Path(scratch))
    sys.exit(0 if summarise(outcomes) else 1)


if __name__ == "__main__":
    main()
