"""Large text is held in encoded columns. The row-by-row path for small text is the oracle."""

import json

import numpy as np
import pytest
from scipy import stats

from akaike.parsing.encoded_cells import EncodedColumn
from akaike.parsing.text import bulk
from akaike.parsing.text.records import parse_record_text

ROW_COUNT = 2500
RNG = np.random.default_rng(0)
LOSSES = RNG.lognormal(6, 1, ROW_COUNT).round(2)
LINES = [
    f"CL-{index:05},{'Fire' if index % 3 else 'Storm'},{loss},{index % 4},{('North', 'Süd', 'East')[index % 7 % 3]}"
    for index, loss in enumerate(LOSSES)
]
HEADER = "Claim ID,Peril,Loss,Visits,Office"
SEVERITY = ["fit", "severity", "--families", "lognormal"]
REGRESSION = ["fit", "glm", "--response", "Visits", "--terms", "Office,Loss", "--family", "poisson"]


def build_text(replacements=None, head=(HEADER,), tail=()):
    return "\n".join([*head, *((replacements or {}).get(index, line) for index, line in enumerate(LINES)), *tail])


TEXTS = {
    "plain": build_text(),
    "title and total": build_text(
        head=["Large losses", "", HEADER], tail=["", f"Total,,{LOSSES.sum():.2f}", "From the ledger"]
    ),
    "decimal comma": build_text().replace(",", ";").replace(".", ","),
    "padded tabs": build_text().replace(",", " \t "),
    "quoted": build_text({900: 'CL-00900,"Fire","1,234.50",1,"East"'}),
    "currencies": build_text({900: "CL-00900,Fire,$5,1,East", 901: "CL-00901,Fire,€5,1,East"}),
    "typo": build_text({900: "CL-00900,Fire,12O.5,1,East"}),
    "missing values": build_text({900: "NA,Fire,,1,NA", 901: "NA,,1e2,,East", 902: ""}),
    "repeated header": build_text({900: HEADER}),
    "subtotal": build_text({900: f"Subtotal,,{LOSSES[:900].sum():.2f},,"}),
    "misspelt level": build_text({900: "CL-00900,FIRE,5.5,1,east"}),
    "repeated identifier": build_text({900: "CL-00001,Fire,5.5,1,East"}),
    "blank counts": build_text().replace(",0,", ",,"),
    "note in last row": build_text({ROW_COUNT - 1: f"{LINES[-1]},checked"}),
}
IRREGULAR_TEXTS = {
    "extra field": build_text({900: "CL-00900,Fire,1,234.50,1,East"}),
    "quoted line break": build_text({900: 'CL-00900,Fire,5.5,1,"East\nwing"'}),
    "unclosed quote": build_text({900: 'CL-00900,Fire,5.5,1,"East'}),
    "padded quote": build_text({900: 'CL-00900, "Fire",5.5,1,East'}),
}


@pytest.mark.parametrize("command", [SEVERITY, REGRESSION], ids=["severity", "regression"])
@pytest.mark.parametrize("name", TEXTS | IRREGULAR_TEXTS)
def test_bulk_path_matches_row_path(akaike_command, monkeypatch, name, command):
    text = (TEXTS | IRREGULAR_TEXTS)[name]
    expected = akaike_command(*command, "-", "--json", stdin=text).stdout
    monkeypatch.setattr(bulk, "MIN_BULK_LENGTH", 0)
    assert akaike_command(*command, "-", "--json", stdin=text).stdout == expected
    if name in TEXTS:
        assert isinstance(parse_record_text(text).columns[0], EncodedColumn)


def test_large_file_loglik_matches_scipy(akaike_command):
    losses = np.random.default_rng(1).lognormal(6, 1, 80_000).round(2)
    text = "\n".join(["Loss", *map(str, losses)])
    assert isinstance(parse_record_text(text).columns[0], EncodedColumn)
    (comparison,) = json.loads(akaike_command(*SEVERITY, "-", "--json", stdin=text).stdout)["comparisons"]
    expected = stats.lognorm.logpdf(losses, *stats.lognorm.fit(losses, floc=0)).sum()
    assert (comparison["n"], comparison["models"][0]["loglik"]) == (80_000, pytest.approx(expected, abs=1e-5))
