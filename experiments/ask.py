"""Ask a saved model again, without training. A SeaNMF model takes only verdicts.

    python -m experiments.ask --model=DIR/model --checked=DIR/to_check.csv --output=checked
    python -m experiments.ask --model=DIR/model --add="mexico, britain: london" --reject=corn
    python -m experiments.ask --model=DIR/model --tree="grain > wheat, grain > corn, oil"
    python -m experiments.ask --model=DIR/model --nearest=yen --documents=japan --propose=5

--nearest, --documents, --expand and --propose only print. The others write an output folder.
"""

import dataclasses
import textwrap
import time
from collections.abc import Iterator, Sequence
from typing import Any

import cate_jax
from experiments.cli.entry_point import run_command
from experiments.cli.flags import parse_flags, take_settings
from experiments.cli.inputs import Inputs, listed_lines
from experiments.cli.jobs import cate, job_of
from experiments.cli.options import FileOptions, RunOptions
from experiments.cli.outputs import Outputs, check_output
from topic_core import InputError, Timer, check_settings, setting
from topic_core.paths import user_path

_FOR_ANY_MODEL = {"model", "checked", "checked_at_random", "label_values", "output", "encoder"}


@dataclasses.dataclass(frozen=True)
class Questions:
    """What to ask."""

    model: str = setting("", "The model folder of an earlier run.")
    categories: str = setting("", "Names, or a file of them, in place of the model's.")
    add: str = setting("", "More names, or more seeds: 'mexico, britain: london'.")
    drop: str = setting("", "Names to leave out: 'mexico, oil'.")
    reject: str = setting("", "Terms not to list, anywhere ('corn') or under a name ('oil: corn').")
    checked: str = setting(
        "", "File of verdicts, with the columns 'row' or 'id', and 'categories'."
    )
    checked_at_random: bool = setting(
        False, "Those rows are a random sample. Those of to_check.csv need no flag."
    )
    complete: bool = setting(False, "Every text that says anything has one of the categories.")
    one_label: bool = setting(False, "A text has one category at most.")
    tree: str = setting("", "Paths such as 'sports > golf, music', or a file with one a line.")
    encoder: str = setting("", "Where the model's encoder is, if not where it was.")
    check_spelling: bool = setting(True, "Stop at a new name that looks like a typing error.")
    label_values: str = setting("", "Which of the run's known labels count as each new name.")
    output: str = setting("results/ask", "Folder for the new topics.")
    nearest: str = setting("", "Print the terms nearest to this one.")
    documents: str = setting("", "Print the documents that best show this category or term.")
    expand: str = setting("", "Print more terms of the same kind as these: 'japan, france'.")
    propose: int = setting(0, "Print up to this many topics that no name covers.", minimum=0)
    count: int = setting(0, "How many terms or documents to give; 0 for the usual.", minimum=0)

    def __post_init__(self) -> None:
        check_settings(self)


def main(arguments: Sequence[str]) -> None:
    started = time.perf_counter()
    given = take_settings(parse_flags(arguments, __doc__, {"Flags": Questions()}), Questions)
    ask = Questions(**given)
    said: dict[str, Any] = {k: given[k] for k in ("complete", "one_label") if k in given}
    remines = bool(ask.categories or ask.add or ask.drop or ask.reject or said)
    relabels = remines or bool(ask.checked)
    if not ask.model:
        raise InputError("Give --model=DIR/model, from an earlier run of experiments.run.")
    if relabels and ask.tree:
        raise InputError(
            "--tree has its own names and labels. Leave out --categories, --add, --drop, --reject, "
            "--checked, --complete and --one_label."
        )
    model, folder = user_path(ask.model), user_path(ask.output)
    job = job_of(model)
    if job is not cate and (others := given.keys() - _FOR_ANY_MODEL):
        raise InputError(f"--{min(others)} needs a CatE model. This one takes only --checked.")
    if relabels or ask.tree:
        check_output(folder, relabels, job.BESIDE_MODEL)
    files = FileOptions(
        label_values=ask.label_values, checked=ask.checked, checked_at_random=ask.checked_at_random
    )
    inputs = Inputs(files, RunOptions(categories=ask.categories), Timer())
    with inputs.timer("load"):
        result = job.load(model, ask.encoder, with_corpus=relabels)
        if relabels or ask.tree:
            inputs.recall_columns(model)
        verdicts = inputs.verdicts(result) if ask.checked else {}

    outputs = None
    if remines:
        changes: dict[str, Any] = {"add": ask.add, "drop": ask.drop, "reject": ask.reject, **said}
        changes |= {"num_terms": ask.count or None, "check_spelling": ask.check_spelling}
        result = result.remine(inputs.categories or None, **changes)
    if relabels:
        with inputs.timer("learn"):
            result = result.check(**verdicts) if verdicts else result
        outputs = job.result_outputs(result if remines else dataclasses.replace(result, seconds={}))
    elif ask.tree:
        outputs = _tree_outputs(result, ask)
        inputs.rename_labels({t.name: path for path, t in outputs.result.details.items()})
    if outputs:
        from experiments.cli.finish import finish

        finish(folder, outputs, inputs, vars(ask), started, inputs.columns)
    answers = list(_answers(result, ask))
    if answers and not outputs and result.notice:
        print(result.notice)
    if answers or not outputs:
        print("\n".join(answers) or result)


def _tree_outputs(result: "cate_jax.Result", ask: Questions) -> Outputs:
    lines = listed_lines(ask.tree)
    if lines and any(line[0].isspace() for line in lines) and not any(">" in x for x in lines):
        raise InputError(f"{ask.tree} is indented. Write a path a line, as in 'sports > golf'.")
    tree = result.mine_tree(lines or ask.tree, ask.count or None, check_spelling=ask.check_spelling)
    return Outputs(
        str(tree), tree.documents.columns(), tree.topics, notice=result.notice, result=tree
    )


def _answers(result: "cate_jax.Result", ask: Questions) -> Iterator[str]:
    count = (ask.count,) if ask.count else ()
    if ask.nearest:
        near = result.nearest_terms(ask.nearest, *count)
        yield f"Nearest to {ask.nearest}: " + ", ".join(f"{t} {cosine:.2f}" for t, cosine in near)
    if ask.expand:
        yield f"Like {ask.expand}: " + ", ".join(result.expand(ask.expand, *count))
    if ask.documents:
        yield f"Documents that show {ask.documents}:"
        for example in result.best_documents(ask.documents, *count):
            yield f"  row {example.row}: {textwrap.shorten(example.text[:1000], 200)}"
    if ask.propose:
        proposals = result.propose_topics(ask.propose)
        yield "Topics that no name covers:" if proposals else "The names cover every document."
        yield from (f"  {proposal}" for proposal in proposals)


if __name__ == "__main__":
    run_command(main)
