"""The original engine, given the same SQL."""

from collections.abc import Callable

import beacondb

from bench.formats.tiff import for_beacondb
from bench.questions import Answer
from bench.suites import DATA, Suite


def prepare(suite: Suite, question: str) -> Callable[[], Answer] | None:
    if question == "mean map as CSV":
        return None
    connection = beacondb.connect(":memory:", datasets=str(DATA))
    sql = for_beacondb(suite.sql(question))

    def answer() -> Answer:
        table = connection.sql(sql).arrow()  # A relation keeps its result, so each run makes a new one.
        return Answer.of_sql(sql, lambda column: table.columns[column].to_numpy())

    return answer
