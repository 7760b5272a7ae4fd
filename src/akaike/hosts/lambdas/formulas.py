"""The closed-form functions as LAMBDAs, with the add-in's rules for blanks, headings and errors.

As in the report's formulas, a name in braces is a variable. Cells are tested one at a time through MAP.
"""

import re
from collections.abc import Iterable

from akaike.core.criteria import CRITERIA, Criterion
from akaike.core.weights import MIN_CLOSE_SCORE_RATIO, MIN_PARTIAL_WEIGHT_SUM
from akaike.report import formulas
from akaike.worksheet import FUNCTIONS, column_checks

_NOT_HEADINGS = "||NA|NC|ND|NAN|INF|INFINITY|∞|NULL|NONE|MISSING|ERROR|NOTFITTED|NOTAVAILABLE|NOTESTIMABLE|"
_PUNCTUATION = " ./<>*?…+-−–—_()%"
_MAX_NUMBER = "1E+307"


def _build_lambda(parameters: list[str], body: str) -> str:
    return f"LAMBDA({','.join(map(_format_variable, parameters))},{body})"


def _format_variable(name: str) -> str:
    return f"{{{name}}}"


def _build_let(result: str, **steps: str) -> str:
    return f"LET({''.join(f'{_format_variable(name)},{value},' for name, value in steps.items())}{result})"


def _build_map(body: str, **arrays: str) -> str:
    return f"MAP({','.join(arrays.values())},{_build_lambda(list(arrays), body)})"


def _build_if_chain(*cases: tuple[str, str], otherwise: str) -> str:
    return "".join(f"IF({test},{result}," for test, result in cases) + otherwise + ")" * len(cases)


def _build_count(test: str, **arrays: str) -> str:
    return f"SUM({_build_map(f'IF({test},1,0)', **arrays)})"


# Text counts as a number only if it is spelt as Excel would spell it: VALUE alone also takes dates and percentages.
_NUMBER = _build_if_chain(
    ("ISNUMBER({cell})", "{cell}"),
    ('TRIM({cell})=""', '""'),
    ('IFERROR(VALUE(TRIM({cell}))&""=TRIM({cell}),FALSE)', "VALUE(TRIM({cell}))"),
    otherwise="#VALUE!",
)
_REMOVE_PUNCTUATION = _build_lambda(
    ["rest", "position"], f'SUBSTITUTE({{rest}},MID("{_PUNCTUATION}",{{position}},1),"")'
)
_IS_HEADING = _build_let(
    f'AND(ISTEXT({{cell}}),{{digits}}=0,LEFT({{word}},1)<>"#",ISERROR(FIND("|"&{{word}}&"|","{_NOT_HEADINGS}")),'
    'ISERROR(FIND("FAIL",{word})),ISERROR(FIND("CONVERGE",{word})))',
    word="AKAIKE.KEY({cell})",
    digits=_build_count('ISNUMBER(FIND({digit}&"",{word}))', digit="SEQUENCE(10,1,0)"),
)
_FILLED_NUMBERS = _build_let(
    "AKAIKE.WHOLE({})".format(
        _build_map('IF(AND({headed},{line}={top}),"",AKAIKE.NUMBER({cell}))', cell="{cells}", line="{lines}")
    ),
    cells="TAKE({area},{height},{width})",
    lines="IF(ROWS({area})=1,SEQUENCE(1,{width}),SEQUENCE({height})*SEQUENCE(1,{width},1,0))",
    top="MIN({})".format(_build_map(f'IF(TRIM({{cell}})="",{_MAX_NUMBER},{{line}})', cell="{cells}", line="{lines}")),
    value_count=_build_count(
        'IF({line}={top},AND(TRIM({cell})<>"",NOT(AKAIKE.IS_HEADING({cell}))),FALSE)', cell="{cells}", line="{lines}"
    ),
    headed="AND({value_count}=0,ROWS({area})*COLUMNS({area})>1)",
)
_NUMBERS = _build_let(
    _build_if_chain(("ISERROR({height})", "#VALUE!"), ("{height}=0", '""'), otherwise=_FILLED_NUMBERS),
    filled="(LEN(TRIM({area}))>0)*1",
    height="MAX({filled}*SEQUENCE(ROWS({area})))",
    width="MAX({filled}*SEQUENCE(1,COLUMNS({area})))",
)
_BROADCAST = (
    "IF(SEQUENCE({height},{width})>0,"
    'EXPAND({numbers},IF(ROWS({area})=1,1,{height}),IF(COLUMNS({area})=1,1,{width}),""),"")'
)
_FIRST_ERROR = "SUM({})".format(_build_map("IF(ISERROR({cell}),{cell},0)", cell="{results}"))


def _build_equals_any(words: Iterable[str]) -> str:
    return f'ISNUMBER(FIND("|"&{{key}}&"|","|{"|".join(words).upper()}|"))'


def _build_contains_any(words: Iterable[str]) -> str:
    return f"OR({','.join(f'ISNUMBER(FIND("{word.upper()}",{{key}}))' for word in words)})"


def _count_numbers(test: str, cells: str = "{numbers}") -> str:
    return _build_count(f"IF(ISNUMBER({{cell}}),{test},FALSE)", cell=cells)


def _count_headings(*categories: str) -> str:
    return _build_count(f'ISNUMBER(FIND("|"&{{category}}&"|","|{"|".join(categories)}|"))', category="{categories}")


# The rules of `column_checks`, with keywords in place of the add-in's table of headings.
_CRITERION_KEYS = [prefix + name for prefix in ("", "d", "delta", "Δ") for name in CRITERIA]
_HEADING_CATEGORY = _build_let(
    _build_if_chain(
        (_build_equals_any([*_CRITERION_KEYS, "delta", "Δ"]), '"score"'),
        (_build_equals_any(["k", "n", "df", "npar", "w", "wi", "wt", "nll"]), '"other"'),
        (_build_contains_any(["weight", "icwt", "iccwt"]), '"other"'),
        (_build_contains_any(column_checks.CRITERION_KEYWORDS), '"unknown"'),
        (_build_equals_any(column_checks.UNPENALIZED_SYMBOLS), '"other"'),
        (_build_contains_any(column_checks.UNPENALIZED_KEYWORDS), '"other"'),
        (
            f"OR({_build_equals_any([*column_checks.LOGLIK_SYMBOLS, 'ℓ'])},"
            f"{_build_contains_any(column_checks.LOGLIK_KEYWORDS)})",
            f"IF(OR({_build_contains_any(column_checks.LOGLIK_TRANSFORM_KEYWORDS)},"
            'ISNUMBER(FIND(LEFT(TRIM({cell}),1),"-−–"))),"other","loglik")',
        ),
        otherwise='"unknown"',
    ),
    key="AKAIKE.KEY({cell})",
)
_FILLED_AREA = "TAKE({area},ROWS({numbers}),COLUMNS({numbers}))"
_HEADING_CATEGORIES = _build_map(
    'IF(OR({number}<>"",TRIM({cell})=""),"",AKAIKE.CATEGORY({cell}))',
    cell=_FILLED_AREA,
    number="{numbers}",
)
# Each step of the scan keeps the last value, or -1 once the order is not that of ranked deltas: 0, then ascending.
_SCAN_DELTAS = _build_lambda(
    ["last", "cell"],
    _build_if_chain(
        ('OR({cell}="",{last}=-1)', "{last}"),
        ("{last}=-2", "IF({cell}=0,0,-1)"),
        otherwise="IF(AND({cell}>0,{cell}>={last}),{cell},-1)",
    ),
)
_IS_WEIGHT_VECTOR = _build_let(
    "IF(OR({size}<2,{lowest}<0,{highest}=0,{highest}>100),FALSE,"
    f"AND(REDUCE(-2,{{numbers}},{_SCAN_DELTAS})<0,OR({{scale}}=1,{{lowest}}<{MIN_CLOSE_SCORE_RATIO}*{{highest}}),"
    f"{{total}}>IF(AND({{scale}}=1,{{lowest}}>0),{MIN_PARTIAL_WEIGHT_SUM},1)-{{tolerance}},{{total}}<1+{{tolerance}}))",
    size=_count_numbers("TRUE"),
    lowest=f"MIN({_build_map(f'IF(ISNUMBER({{cell}}),{{cell}},{_MAX_NUMBER})', cell='{numbers}')})",
    filled=_build_map("IF(ISNUMBER({cell}),MIN(MAX({cell},0),101),0)", cell="{numbers}"),
    highest="MAX({filled})",
    scale="IF({highest}>1,100,1)",
    total="SUM({filled})/{scale}",
    decimals="MIN({})".format(
        _build_map(
            "IF(ABS(ROUND({highest}/{scale},{digits})-{highest}/{scale})<1E-12,{digits},6)", digits="SEQUENCE(4,1,2)"
        )
    ),
    tolerance="0.999*MIN({size}/2,SQRT({size}))/10^{decimals}",
)
_IS_LOGLIK_AND_K = _build_let(
    "AND(COLUMNS({numbers})=2,{size}>1,"
    + "OR({}))".format(
        ",".join(
            f"AND({_count_numbers('{cell}<0', loglik)}={{size}},"
            f"{_count_numbers('AND({cell}>=1,{cell}=INT({cell}))', k)}={{size}})"
            for loglik, k in (("{first}", "{second}"), ("{second}", "{first}"))
        )
    ),
    first="TAKE({numbers},ROWS({numbers}),1)",
    second="TAKE({numbers},ROWS({numbers}),-1)",
    size=f"{_count_numbers('TRUE')}/2",
)


def _build_checked_reader(is_invalid: str) -> str:
    checked = _build_let(f"IF({is_invalid},#VALUE!,{{numbers}})", categories=_HEADING_CATEGORIES)
    result = _build_if_chain(
        ("ISERROR(MAX(LEN({numbers})))", "#VALUE!"), ("MAX(LEN({numbers}))=0", "{numbers}"), otherwise=checked
    )
    return _build_lambda(["area"], _build_let(result, numbers="AKAIKE.NUMBERS({area})"))


_READERS = {"rss": "AKAIKE.RSS", "loglik": "AKAIKE.LOGLIKS", "score": "AKAIKE.SCORES", "other": "AKAIKE.SCORES"}
HELPERS = {
    "AKAIKE.KEY": _build_lambda(
        ["cell"], f"REDUCE(UPPER({{cell}}),SEQUENCE({len(_PUNCTUATION)}),{_REMOVE_PUNCTUATION})"
    ),
    "AKAIKE.CATEGORY": _build_lambda(["cell"], _HEADING_CATEGORY),
    "AKAIKE.IS_WEIGHTS": _build_lambda(["numbers"], _IS_WEIGHT_VECTOR),
    "AKAIKE.IS_LOGLIK_AND_K": _build_lambda(["numbers"], _IS_LOGLIK_AND_K),
    "AKAIKE.LOGLIKS": _build_checked_reader(
        f"IF({_count_headings('unknown')}>0,AND({_count_numbers('TRUE')}>0,{_count_numbers('{cell}<0')}=0),"
        f"{_count_headings('score', 'other')}>0)"
    ),
    "AKAIKE.SCORES": _build_checked_reader(
        f"IF(AND({_count_headings('unknown')}=0,{_count_headings('score', 'loglik', 'other')}>0),"
        f"{_count_headings('loglik', 'other')}>0,"
        "OR(AKAIKE.IS_WEIGHTS({numbers}),AKAIKE.IS_LOGLIK_AND_K({numbers})))"
    ),
    "AKAIKE.RSS": _build_checked_reader(
        _build_count(
            _build_let(_build_equals_any(column_checks.NON_RSS_SYMBOLS), key="AKAIKE.KEY({cell})"), cell=_FILLED_AREA
        )
        + ">0"
    ),
    "AKAIKE.NUMBER": _build_lambda(["cell"], _NUMBER),
    "AKAIKE.IS_HEADING": _build_lambda(["cell"], _IS_HEADING),
    "AKAIKE.NUMBERS": _build_lambda(["area"], _NUMBERS),
    "AKAIKE.SPREAD": _build_lambda(["area", "numbers", "height", "width"], _BROADCAST),
    "AKAIKE.WHOLE": _build_lambda(
        ["results"], _build_let("IF(ISERROR({first_error}),{first_error},{results})", first_error=_FIRST_ERROR)
    ),
}


def _build_elementwise(names: list[str], formula: str, **aggregates: str) -> str:
    """Broadcasts the arguments. In each formula, an argument's name stands for one of its cells."""

    def map_cells(text: str) -> str:
        text = re.sub(rf"\{{({'|'.join(names)})\}}", r"{\1_cell}", text)
        return _build_map(text, **{f"{name}_cell": _format_variable(f"{name}_spread") for name in names})

    def build_max_size(size: str, suffix: str = "") -> str:
        return f"MAX({','.join(f'{size}({_format_variable(name + suffix)})' for name in names)})"

    shape_mismatches = [
        f"AND({size}({{{name}}})>1,{size}({{{name}}})<{build_max_size(size)})"
        for size in ("ROWS", "COLUMNS")
        for name in names
    ]
    read_errors = [f"ISERROR(MAX(LEN({{{name}_read}})))" for name in names]
    result = _build_let(
        f"AKAIKE.WHOLE({map_cells(formula)})",
        height=build_max_size("ROWS", "_read"),
        width=build_max_size("COLUMNS", "_read"),
        **{f"{name}_spread": f"AKAIKE.SPREAD({{{name}}},{{{name}_read}},{{height}},{{width}})" for name in names},
        **{name: f"MIN({map_cells(text)})" for name, text in aggregates.items()},
    )
    read = {f"{name}_read": f"{_READERS.get(name, 'AKAIKE.NUMBERS')}({{{name}}})" for name in names}
    return _build_let(f"IF(OR({','.join(shape_mismatches + read_errors)}),#VALUE!,{result})", **read)


def _build_score(criterion: Criterion) -> str:
    names = _get_argument_names(criterion.name.upper())
    no_model = 'OR({loglik}="",{k}="")'
    undefined, aggregates = ["{k}<0"], {}
    if criterion.needs_n:
        undefined.append("{n}<1")
    if criterion.min_residual_df is not None:
        undefined.append(f"{{n}}<={{k}}+{criterion.min_residual_df}")
    if criterion.is_quasi:
        undefined += ["{c_hat}<1", "{c_hat}<>{lowest_c_hat}"]
        aggregates["lowest_c_hat"] = f'IF(OR({no_model},{{c_hat}}=""),{_MAX_NUMBER},{{c_hat}})'
    formula = _build_if_chain(
        (no_model, '""'),
        *((f'{_format_variable(setting)}=""', "#VALUE!") for setting in names[2:]),
        (f"OR({','.join(undefined)})", "#NUM!"),
        otherwise=formulas.SCORE_FORMULAS[criterion.name],
    )
    return _build_elementwise(names, formula, **aggregates)


def _build_rss_score(criterion: Criterion) -> str:
    min_n = "{parameter_count}" + (f"+{criterion.min_residual_df + 1}" if criterion.min_residual_df else "")
    score = formulas.SCORE_FORMULAS[criterion.name].format(
        loglik="(-{n}/2*(LN({rss})+LN(2*PI()/{n})+1))", k="({parameter_count}+1)", n="{n}"
    )
    formula = _build_if_chain(
        ('OR({rss}="",{parameter_count}="")', '""'),
        ('{n}=""', "#VALUE!"),
        (f"OR({{rss}}<=0,{{parameter_count}}<0,{{n}}<1,{{n}}<={min_n})", "#NUM!"),
        otherwise=score,
    )
    return _build_elementwise(["rss", "parameter_count", "n"], formula)


def _map_nonblank(formula: str, blank: str = '""', **array: str) -> str:
    (name,) = array
    return _build_map(f'IF({_format_variable(name)}="",{blank},{formula})', **array)


def _build_set_formula(formula: str, **steps: str) -> str:
    return _build_let(f"AKAIKE.WHOLE({formula})", **steps)


def _get_argument_names(name: str) -> list[str]:
    return [argument.name for argument in FUNCTIONS[name].arguments]


_BODIES = {
    **{
        criterion.name.upper(): _build_score(criterion)
        for criterion in CRITERIA.values()
        if criterion.name in formulas.SCORE_FORMULAS
    },
    **{f"{name.upper()}_RSS": _build_rss_score(CRITERIA[name]) for name in ("aic", "aicc", "bic")},
    "AIC_DELTAS": _build_set_formula(
        _map_nonblank(formulas.DELTA_FORMULA, score="{numbers}"),
        numbers="AKAIKE.SCORES({scores})",
        minimum=f"MIN({_map_nonblank('{score}', _MAX_NUMBER, score='{numbers}')})",
    ),
    "RELATIVE_LIKELIHOODS": _map_nonblank(formulas.RELATIVE_LIKELIHOOD_FORMULA, delta="AIC_DELTAS({scores})"),
    "AKAIKE_WEIGHT": _build_let(
        "IF(ISERROR({total}),#VALUE!,AKAIKE.WHOLE({}))".replace(
            "{}",
            _map_nonblank(
                f"IF({_count_numbers('{cell}={value}')}=0,#VALUE!,EXP(-({{value}}-{{minimum}})/2)/{{total}})",
                value="AKAIKE.NUMBERS({score})",
            ),
        ),
        numbers="AKAIKE.SCORES({scores})",
        minimum=f"MIN({_map_nonblank('{value}', _MAX_NUMBER, value='{numbers}')})",
        total=f"SUM({_map_nonblank('EXP(-({value}-{minimum})/2)', '0', value='{numbers}')})",
    ),
    "AKAIKE_WEIGHTS": _build_set_formula(
        _map_nonblank(formulas.WEIGHT_FORMULA, likelihood="{likelihoods}"),
        likelihoods="RELATIVE_LIKELIHOODS({scores})",
        total=f"SUM({_map_nonblank('{likelihood}', '0', likelihood='{likelihoods}')})",
    ),
    "EVIDENCE_RATIO": _build_elementwise(
        _get_argument_names("EVIDENCE_RATIO"),
        f'IF(OR({{score}}="",{{other}}=""),"",{formulas.RELATIVE_LIKELIHOOD_FORMULA.format(delta="({score}-{other})")})',
    ),
}
LAMBDAS = {name: _build_lambda(_get_argument_names(name), _BODIES[name]) for name in FUNCTIONS if name in _BODIES}


def add_storage_prefixes(formula: str) -> str:
    """A file marks variables, and the functions that are newer than its format."""
    formula = re.sub(r"\b(LAMBDA|LET|MAP|REDUCE|SEQUENCE|TAKE|EXPAND)\(", r"_xlfn.\1(", formula)
    return re.sub(r"\{(\w+)\}", r"_xlpm.\1", formula)
