"""The function reference: a page of the docs, and the page that the ribbon's Help opens."""

import sys
from pathlib import Path
from typing import Literal

from akaike.hosts.examples import evaluate_example
from akaike.hosts.lambdas.formulas import LAMBDAS
from akaike.hosts.templating import render_template
from akaike.worksheet import FUNCTIONS

_RULES = (
    "A blank cell stays blank in the result and is not a model. It is not taken for 0.",
    "One heading above a column of scores is blank in the result, and trailing blanks are dropped, so B:B works.",
    'In place of any optional argument, a two-column range of names and values, such as {"criterion","BIC"}, sets '
    "the optional arguments by name.",
    "A column in the wrong role, such as RSS for log-likelihoods or Akaike weights for scores, is an error.",
    "An error cell, or text that is not a number, makes the whole result an error, so no model drops out unseen.",
    "#VALUE! means that an argument cannot be read. #NUM! means that a number is outside the formula's range. "
    "#N/A means that the add-in could not reach Python.",
)


def render_reference(suffix: Literal["md", "html"]) -> str:
    results = {
        name: [[cell if isinstance(cell, str) else f"{cell:.6g}" for cell in row] for row in evaluate_example(spec)]
        for name, spec in FUNCTIONS.items()
    }
    return render_template(f"reference/functions.{suffix}", results=results, rules=_RULES, lambdas=LAMBDAS)


if __name__ == "__main__":
    Path(sys.argv[1]).write_text(render_reference("md"), encoding="utf-8", newline="\n")
