"""Runs pasted Scala. A shell takes long to start, so one runs all of it."""
import json
import os
import re
import subprocess
from pathlib import Path

from session import AS_JSON, MASTER, QUICK, SETTINGS, Result

MARK = "=== snippet "
SAVE = f"""def saveResult(frame: org.apache.spark.sql.DataFrame, file: String): Unit = {{
  val rows = frame.toDF(frame.columns.indices.map("c" + _): _*).selectExpr("{AS_JSON}").collect().map(_.getString(0))
  val text = (frame.columns.mkString("\\t") +: rows).mkString("\\n")
  java.nio.file.Files.write(java.nio.file.Paths.get(file), text.getBytes("UTF-8"))
}}
"""


def block(query, code, output, placed):
    lines = [f"spark.sql({json.dumps(placed(sql))})" for table in query.tables for sql in table.registration()]
    lines += [f"val {name} = spark.sql({json.dumps(placed(sql))})" for name, sql in query.inputs.items()]
    lines += [f'{name}.createOrReplaceTempView("{name}")' for name in query.inputs]
    return "\n".join(["locally {", *lines, "locally {", code, f'saveResult(result.toDF(), "{output}")', "}}", ""])


def run_scala(snippets, folder, placed):
    """The result of each pair of a query and code."""
    (folder / "save.scala").write_text(SAVE)
    commands = [":load save.scala"]
    for at, (query, code) in enumerate(snippets):
        # A file for each, so that an unclosed bracket spoils no other.
        (folder / f"{at}.scala").write_text(block(query, code, f"{at}.rows", placed))
        commands += [f'println("{MARK}" + {at})', f":load {at}.scala"]
    settings = [word for name, value in (SETTINGS | QUICK).items() for word in ("--conf", f"{name}={value}")]
    shell = subprocess.run([Path(os.environ["SPARK_HOME"], "bin/spark-shell"), "--master", MASTER, *settings],
                           cwd=folder, input="\n".join([*commands, ":quit", ""]), text=True,
                           stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    parts = re.split(MARK + r"(\d+)", shell.stdout)
    printed = dict(zip(map(int, parts[1::2]), parts[2::2]))
    for at in range(len(snippets)):
        if (folder / f"{at}.rows").exists():
            header, *rows = (folder / f"{at}.rows").read_text().split("\n")
            yield Result.of(header.split("\t"), rows)
        else:
            output = printed.get(at, shell.stdout[-400:])
            complaint = re.search(r".*(error|Exception)(?s:.*)", output)
            yield Result(error=(complaint[0] if complaint else output).strip()[:400])
