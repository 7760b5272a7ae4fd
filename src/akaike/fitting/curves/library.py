"""The built-in curves, and the selection of the curves to fit. A new curve is one entry of `BUILTIN_CURVES`."""

import math
import re
from collections.abc import Iterator, Mapping
from typing import Any

from akaike.arrays import FloatArray
from akaike.datasets.curves import CurveOptions
from akaike.errors import AkaikeError, OptionHint
from akaike.fitting.curves import axes
from akaike.fitting.curves.axes import SearchAxis
from akaike.fitting.curves.curve import Curve, is_far_from_zero
from akaike.formatting import format_list, format_names, normalize_name, quote_text
from akaike.numerics.expression import Expression, build_name, parse_expression

MAX_CURVE_PARAMETERS = 20
MAX_USER_CURVES = 50

_DOSE = SearchAxis(axes.build_dose_grid, 12)
_HILL = SearchAxis(axes.build_hill_grid, 4)
_SIGNED_HILL = SearchAxis(axes.build_signed_hill_grid, 6, is_positive=False)
_EXPONENT = SearchAxis(axes.build_exponent_grid, 12, is_positive=False)
_DECAY_RATE = SearchAxis(axes.build_decay_rate_grid, 12)
_GROWTH_RATE = SearchAxis(axes.build_growth_rate_grid, 12, is_positive=False)
_LOCATION = SearchAxis(axes.build_location_grid, 14, is_positive=False)


def _define_curve(
    name: str,
    text: str,
    search_axes: Mapping[str, SearchAxis] = frozendict(),
    derived: Mapping[str, str] = frozendict(),
    **details: Any,
) -> Curve:
    expressions = {quantity: parse_expression(formula) for quantity, formula in derived.items()}
    details.setdefault("description", f"{name} curve")
    return Curve(name, parse_expression(text), dict(search_axes), derived=expressions, **details)


_CONSTANT = _define_curve("constant", "intercept", description="constant")
_LINE = _define_curve("line", "intercept + slope*x", description="line")
_QUADRATIC = _define_curve(
    "quadratic", "b0 + b1*(x-origin) + b2*(x-origin)^2", derived={"vertex": "origin - b1/(2*b2)"}
)
_LOGARITHMIC = _define_curve("logarithmic", "intercept + slope*ln(x)", domain="positive")
_EXPONENTIAL = _define_curve(
    "exponential", "a*exp(rate*(x-origin))", {"rate": _GROWTH_RATE}, {"doubling_or_halving_time": "ln(2)/abs(rate)"}
)
_ONE_PHASE = _define_curve(
    "one_phase",
    "plateau + span*exp(-rate*(x-origin))",
    {"rate": _DECAY_RATE},
    {"half_life": "ln(2)/rate"},
    limits=(_LINE,),
)
_PROPORTIONAL = _define_curve("proportional", "slope*x", description="line through the origin")
_MICHAELIS_MENTEN = _define_curve(
    "michaelis_menten",
    "vmax*x/(km+x)",
    {"km": _DOSE},
    {"initial_slope": "vmax/km"},
    domain="nonnegative",
    limits=(_CONSTANT, _PROPORTIONAL),
)
_OFFSET_POWER = _define_curve(
    "offset_power",
    "baseline + a*(x/unit)^exponent",
    {"exponent": _EXPONENT},
    limits=(_LOGARITHMIC,),
    description="power curve with a baseline",
)
_TWO_PHASE_LIMITS = (
    _ONE_PHASE,
    _QUADRATIC,
    *(
        _define_curve(name, text, {"rate": _DECAY_RATE}, description=description)
        for name, text, description in (
            ("drifting_phase", "intercept + slope*x + span*exp(-rate*(x-origin))", "one_phase curve plus a line"),
            ("repeated_phase", "plateau + (span + slope*(x-origin))*exp(-rate*(x-origin))", "curve with equal rates"),
        )
    ),
)
_INHIBITION_LIMITS = (
    _MICHAELIS_MENTEN,
    _define_curve("saturated_inhibition", "vmax/(1 + x/ki)", {"ki": _DOSE}, description="curve with km = 0"),
    _define_curve(
        "unsaturated_inhibition",
        "slope*x/(1 + (x/optimum)^2)",
        {"optimum": _DOSE},
        description="curve with no saturation before its optimum",
    ),
)

BUILTIN_CURVES: frozendict[str, Curve] = frozendict(
    (curve.name, curve)
    for curve in (
        _CONSTANT,
        _LINE,
        _QUADRATIC,
        _define_curve("cubic", "b0 + b1*(x-origin) + b2*(x-origin)^2 + b3*(x-origin)^3"),
        _LOGARITHMIC,
        _define_curve("power", "a*(x/unit)^exponent", {"exponent": _EXPONENT}, domain="nonnegative"),
        _EXPONENTIAL,
        _ONE_PHASE,
        _define_curve(
            "two_phase",
            "plateau + span1*exp(-rate1*(x-origin)) + span2*exp(-rate2*(x-origin))",
            dict.fromkeys(("rate1", "rate2"), SearchAxis(axes.build_decay_rate_grid, 18)),
            {"half_life1": "ln(2)/rate1", "half_life2": "ln(2)/rate2"},
            exchangeable=(("rate1", "rate2"), ("span1", "span2")),
            limits=_TWO_PHASE_LIMITS,
        ),
        _MICHAELIS_MENTEN,
        _define_curve(
            "substrate_inhibition",
            "vmax*x/(km + x + x^2/ki)",
            {"km": _DOSE, "ki": _DOSE},
            {"optimum": "sqrt(km*ki)"},
            domain="nonnegative",
            limits=_INHIBITION_LIMITS,
        ),
        _define_curve(
            "logistic3",
            "bottom + (top-bottom)/(1 + ec50/x)",
            {"ec50": _DOSE},
            {"log10_ec50": "log10(ec50)"},
            domain="nonnegative",
            limits=(_LINE, _define_curve("reciprocal", "top + a/x")),
        ),
        _define_curve(
            "logistic4",
            "bottom + (top-bottom)/(1 + (ec50/x)^hill)",
            {"ec50": _DOSE, "hill": _HILL},
            {"log10_ec50": "log10(ec50)", "ec10": "ec50/9^(1/hill)", "ec90": "ec50*9^(1/hill)"},
            domain="nonnegative",
            limits=(_OFFSET_POWER,),
        ),
        _define_curve(
            "logistic5",
            "bottom + (top-bottom)/(1 + (c/x)^hill)^asymmetry",
            {"c": _DOSE, "hill": _SIGNED_HILL, "asymmetry": SearchAxis(axes.build_shape_grid, 3)},
            {"ec50": "c/(2^(1/asymmetry) - 1)^(1/hill)"},
            domain="nonnegative",
            limits=(
                _OFFSET_POWER,
                _define_curve(
                    "log_gompertz",
                    "bottom + (top-bottom)*exp(-(c/x)^hill)",
                    {"c": _DOSE, "hill": _SIGNED_HILL},
                    {"ec50": "c/ln(2)^(1/hill)"},
                    description="Gompertz curve in log x",
                ),
                _define_curve(
                    "log_softplus",
                    "top + slope*ln(1 + (c/x)^hill)",
                    {"c": _DOSE, "hill": _SIGNED_HILL},
                    description="curve with one plateau and a logarithmic tail",
                ),
            ),
        ),
        _define_curve(
            "logistic_growth",
            "asymptote/(1 + exp(-rate*(x-midpoint)))",
            {"rate": _GROWTH_RATE, "midpoint": _LOCATION},
            {"max_slope": "asymptote*rate/4"},
            limits=(_EXPONENTIAL,),
        ),
        _define_curve(
            "gompertz",
            "asymptote*exp(-exp(-rate*(x-midpoint)))",
            {"rate": _GROWTH_RATE, "midpoint": _LOCATION},
            {"max_slope": "asymptote*rate/exp(1)"},
            limits=(_EXPONENTIAL,),
        ),
        _define_curve(
            "von_bertalanffy",
            "asymptote*(1 - exp(-rate*(x-x0)))",
            {"rate": _DECAY_RATE, "x0": _LOCATION},
            {"half_life": "ln(2)/rate"},
            limits=(_CONSTANT, _LINE),
            equivalent="one_phase",
        ),
        _define_curve(
            "gaussian_peak",
            "baseline + height*exp(-((x-center)/width)^2/2)",
            {
                "center": SearchAxis(axes.build_location_grid, 64, is_positive=False),
                "width": SearchAxis(axes.build_width_grid, 7),
            },
            {"fwhm": "2*sqrt(2*ln(2))*width", "area": "sqrt(2*pi)*height*width"},
            limits=(
                _QUADRATIC,
                _define_curve(
                    "offset_exponential",
                    "baseline + a*exp(rate*(x-origin))",
                    {"rate": _GROWTH_RATE},
                    description="exponential curve with a baseline",
                ),
            ),
        ),
    )
)


def resolve_curves(options: CurveOptions) -> list[Curve]:
    """Return the curves that `options` names, or an empty list if it leaves them to `select_default_curves`."""
    names = options.curves if isinstance(options.curves, str) else ",".join(map(str, options.curves or ()))
    curves = list(dict.fromkeys(_get_builtin_curve(name) for name in re.split("[,;]", names) if name.strip()))
    if len(options.models) > MAX_USER_CURVES:
        cause = f"there are {len(options.models):,} expressions, and the limit is {MAX_USER_CURVES}"
        raise AkaikeError(cause, "Keep the curves that are real candidates")
    for name, text in options.models.items():
        if name in (curve.name for curve in curves):
            raise AkaikeError(f"two curves are called {quote_text(name)}", "Give the expression another name")
        curves.append(_parse_user_curve(name, text))
    parameters = [name for curve in curves or BUILTIN_CURVES.values() for name in curve.parameters]
    for name, value in options.start.items():
        if name not in parameters or not math.isfinite(value):
            cause = f"the starting value {quote_text(name)} = {value} is not a finite value of any curve's parameter"
            raise AkaikeError(cause, f"The parameters are {format_names(dict.fromkeys(parameters))}")
    return curves


def select_default_curves(x: FloatArray) -> list[Curve]:
    """Curves that measure x from 0 are omitted where 0 is far outside the data, as for calendar years."""
    is_interval_scale = is_far_from_zero(x)
    return [
        curve
        for curve in BUILTIN_CURVES.values()
        if not curve.equivalent and is_in_domain(curve, x) and not (is_interval_scale and curve.domain != "real")
    ]


def is_in_domain(curve: Curve, x: FloatArray) -> bool:
    return curve.domain == "real" or bool(x.min() > 0 if curve.domain == "positive" else x.min() >= 0)


def _get_builtin_curve(name: str) -> Curve:
    for curve in BUILTIN_CURVES.values():
        if normalize_name(curve.name) == normalize_name(name):
            return curve
    names = format_list(BUILTIN_CURVES, max_items=len(BUILTIN_CURVES), conjunction="or")
    cause = f"there is no curve called {quote_text(name.strip())}"
    raise AkaikeError(cause, f"Choose from {names}, or give an expression", OptionHint("models"))


def _parse_user_curve(name: str, text: str) -> Curve:
    if not isinstance(text, str):
        raise AkaikeError(f"the curve {quote_text(name)} is not text", 'Give an expression, such as "a*x/(b+x)"')
    expression = parse_expression(re.sub(r"(?i)^\s*(y|f\(x\))?\s*[=~]", "", text))
    if "x" not in expression.names:
        expression = expression.substitute_names({"X": build_name("x")})
    curve, label = Curve(name, expression), f"the expression {quote_text(text)}"
    if "x" not in expression.names and len(curve.parameters) > 1:
        raise AkaikeError(f"{label} does not contain x", "Write the predictor as x, whatever its heading")
    if not 0 < len(curve.parameters) <= MAX_CURVE_PARAMETERS:
        cause = f"{label} has {len(curve.parameters)} parameters"
        raise AkaikeError(cause, f"Give from 1 to {MAX_CURVE_PARAMETERS}: every name other than x is a parameter")
    if any(node.operator == "^" and node.operands[0] == build_name("e") for node in _iter_nodes(expression)):
        cause = f"{label} raises e to a power, but e would be a parameter"
        raise AkaikeError(cause, "Write exp(...), or give the parameter another name")
    return curve


def _iter_nodes(expression: Expression) -> Iterator[Expression]:
    yield expression
    for operand in expression.operands:
        yield from _iter_nodes(operand)
