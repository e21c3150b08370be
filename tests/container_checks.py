"""What the tests of Icechunk, Atlas and BBF share."""

import random
import re


def files_read(query, sql):
    """How many the scan has read, and how many it has skipped."""
    plan = re.sub(r"[\s│]+", " ", query.succeed(f"EXPLAIN ANALYZE {sql}").stdout)
    return tuple(int(count) for count in re.search(r"Files read: (\S+) Files skipped: (\S+)", plan).groups())


def check_pruning_changes_no_answer(query, source, conditions):
    questions = [
        f"SELECT count(*), sum(hash(t)) FROM (FROM {table} WHERE {condition}) t"
        for condition in conditions
        for table in (source, "plain")
    ]
    _, *answers = query.each([f"CREATE TABLE plain AS FROM {source}", *questions])
    for condition, pruned, whole in zip(conditions, answers[::2], answers[1::2], strict=True):
        assert pruned == whole, condition


def check_damage(query, sql, files, rounds):
    """A changed byte is an error or goes unnoticed, and a file that is cut short is named."""
    rng = random.Random(0)
    assert files
    for file in files:
        whole = file.read_bytes()
        for _ in range(rounds):
            changed = bytearray(whole)
            for _ in range(1 + len(whole) // 1000):
                changed[rng.randrange(len(whole))] = rng.choice([0, 1, 127, 255, rng.randrange(256)])
            file.write_bytes(changed)
            result = query.run(sql)
            assert result.returncode in (0, 1), f"{file}: {result.stderr}"
            assert "INTERNAL" not in result.stderr
        file.write_bytes(whole[: len(whole) * 2 // 3])
        assert file.name in query.error(sql)
        file.write_bytes(whole)
