"""English function words. Nouns and content verbs are left out, however common they are."""

from collections.abc import Collection, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from jaxtyping import Bool

from topic_core.text.words.word_pattern import flags, matching

_GROUPS = {
    "determiners": """a an the this that these those each every either neither some any no all
        both few many much more most less least other others another such several own same""",
    "pronouns": """i me my myself we us our ours ourselves you your yours yourself yourselves he
        him his himself she her hers herself it its itself they them their theirs themselves
        one ones who whom whose which what whatever whoever whichever someone somebody something
        anyone anybody anything everyone everybody everything nobody none nothing""",
    "prepositions": """about above across after against along amid among amongst around as at
        before behind below beneath beside besides between beyond by despite down during except
        for from in inside into like near of off on onto out outside over per since than through
        throughout till to toward towards under unlike until unto up upon versus via vs with
        within without""",
    "conjunctions": """and or but nor so yet if unless because although though while whilst
        whereas whether when whenever where wherever whereby why how however therefore thus hence
        moreover furthermore nevertheless otherwise thereof therein thereby thereto herewith""",
    "auxiliaries": """am is are was were be been being have has had having do does did doing done
        can cannot could may might must shall should will would ought said says""",
    "contractions": """i'm i've i'd i'll we're we've we'd we'll you're you've you'd you'll he'd
        he'll she'd she'll it'd it'll they're they've they'd they'll who'd who've isn't aren't
        wasn't weren't haven't hasn't hadn't don't doesn't didn't can't couldn't mustn't shouldn't
        won't wouldn't ain't dont doesnt didnt isnt cant im ive n't s t ll ve re""",
    "adverbs": """not also again already always almost else even ever here there just never now
        often once only perhaps quite rather really still then too very yes etc e.g. i.e.
        sometimes instead indeed anyway maybe actually""",
    "titles": "mr mrs dr",
}

STOP_WORDS = frozenset(word for group in _GROUPS.values() for word in group.split())


def is_listed(strings: pa.Array, listed: Collection[str]) -> Bool[np.ndarray, "string"]:
    """Mark the strings that a list of lower-case words has, in any case."""
    return flags(pc.is_in(pc.utf8_lower(strings), pa.array(list(listed), pa.large_string())))


def mark_stop_words(
    strings: Sequence[str] | pa.Array, stop_words: Collection[str]
) -> Bool[np.ndarray, "string"]:
    """Mark the stop words, and the strings without a letter."""
    spelled = pa.array(strings, pa.large_string())
    return is_listed(spelled, stop_words) | ~matching(spelled, r"\pL")
