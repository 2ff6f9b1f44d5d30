"""The largest inputs that we accept. Each is far above real use; see docs/limits.md."""

from typing import NamedTuple

from topic_core.errors import InputError


class Limit(NamedTuple):
    most: int
    unit: str
    remedy: str

    def check(self, amount: int, subject: object) -> None:
        """Raise `InputError` if `subject`, such as a file, has too large an `amount`."""
        if amount > self.most:
            raise InputError(
                f"{subject} has more than {self.most:,} {self.unit}, which is the limit. "
                f"{self.remedy}"
            )


LINE_LENGTH = Limit(2**28, "characters", "Put each document on its own line.")
VOCABULARY = Limit(5_000_000, "terms", "Raise --min_count.")
CATEGORIES = Limit(1_000, "categories", "Check that these are names and not the corpus.")
TOPICS = Limit(2_000, "topics", "Lower --num_topics.")
VECTOR_LENGTH = Limit(2**20, "bytes", "Give each word and its vector a line.")
UNPACKED_SIZE = Limit(2**38, "bytes when unpacked", "Split it.")
# Workbooks, JSON arrays and lists of names are parsed whole, in memory.
WHOLE_FILE = Limit(2**30, "bytes to hold in memory", "Save a large corpus as CSV or JSON Lines.")

_PACKING_RATIO = 200  # text packs 3 to 10 times
_ALWAYS_UNPACKED = 2**26


def check_unpacked(unpacked: int, packed: int, subject: object) -> None:
    """Refuse an archive that grows too large, or far more than text does, from `packed` bytes."""
    UNPACKED_SIZE.check(unpacked, subject)
    if unpacked > max(_ALWAYS_UNPACKED, _PACKING_RATIO * packed):
        raise InputError(
            f"{subject} unpacks to more than {_PACKING_RATIO} times its size, which is the limit. "
            "If you trust it, unpack it first."
        )
