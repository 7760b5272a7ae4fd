"""Encodings, separators and the row limit of text files."""

import json
import tracemalloc

import pytest
from helpers import assert_scores

import akaike
from akaike.batch.reader import read_file
from akaike.errors import AkaikeError
from akaike.parsing.options import FitOptions, ReadOptions
from akaike.parsing.text.records import parse_record_text

SEVERITY = ReadOptions(fitting=FitOptions("severity", "exponential"))


def write_scores(path, names, encoding):
    scores = {name: 100.5 + index for index, name in enumerate(names)}
    path.write_bytes(
        "".join(f"{name},{score}\r\n" for name, score in [("Model", "AIC"), *scores.items()]).encode(encoding)
    )
    return scores


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        ("cp1251", ["Москва", "Самара", "Казань"]),
        ("shift_jis", ["東京", "大阪", "北海道"]),
        ("gbk", ["北京", "上海", "广东省"]),
        ("cp1253", ["Αθήνα", "Πάτρα"]),
        ("cp1252", ["Zürich", "Genève"]),
        ("cp1252", ["Modèle 1", "Modèle 2"]),
        ("cp1252", ["España", "Portugal"]),
        *((encoding, ["é", "Юг"]) for encoding in ("utf-8", "utf-8-sig", "utf-16", "utf-16-le")),
    ],
)
def test_encoding_is_detected(tmp_path, encoding, names):
    scores = write_scores(tmp_path / "fits.csv", names, encoding)
    (comparison,) = akaike.compare_file(tmp_path / "fits.csv")
    assert_scores(comparison, scores)
    assert any("encoding was detected" in note for note in comparison.notes) != encoding.startswith("utf")


def test_encoding_option_overrides_detection(tmp_path):
    scores = write_scores(tmp_path / "fits.csv", ["Łódź", "Plzeň"], "cp1250")
    assert_scores(akaike.compare_file(tmp_path / "fits.csv", encoding="cp1250")[0], scores)


def test_invalid_byte_is_rejected_with_its_row(tmp_path):
    write_scores(tmp_path / "fits.csv", ["a", "Köln"], "cp1252")
    with pytest.raises(AkaikeError, match=r"row 3: byte 0xF6 is not valid in the encoding utf-8.*encoding="):
        akaike.compare_file(tmp_path / "fits.csv", encoding="utf-8")


@pytest.mark.parametrize("encoding", ["klingon", "hex"])
def test_unknown_encoding_is_rejected(encoding):
    with pytest.raises(AkaikeError, match="is not a known text encoding"):
        ReadOptions(encoding=encoding)


@pytest.mark.parametrize(
    ("header", "line", "expected"),
    [
        ('"Area","Claims"', '"Farms; islands",2', ["Farms; islands", "2"]),
        ('"Area; zone","Claims"', '"a|b\tc ""d""; e",2', ['a|b c "d"; e', "2"]),
        ("Area,Claims", "Farms; islands,2", ["Farms; islands", "2"]),
        ("Area;Loss", "Farms, islands;2,5", ["Farms, islands", "2,5"]),
        ("Losses, 2024\nArea;Loss", "North;2,5", ["North", "2,5"]),
        ('"Area" "Claims"', '"Inner city, east" 2', ["Inner city, east", "2"]),
        ("Band Count", "(40,   80] 35", ["(40,   80]", "35"]),
        ("Band,Count", "[1e+03,Inf),35", ["[1e+03,Inf)", "35"]),
    ],
)
def test_separator_inside_a_field_does_not_split_it(header, line, expected):
    grid = parse_record_text("\n".join([header, *[line] * 12]))
    assert list(grid.get_row_texts(5).values()) == expected


@pytest.mark.parametrize("line_format", ['{index},"{loss:,}"', '"{loss:,}"'])
def test_quoted_thousands_separator_is_read(line_format):
    losses = [4468, 2639, 9041, 1392, 8659, 12005, 3310, 7777, 5120, 1001]
    header = "Claim id,Loss" if "index" in line_format else "Loss"
    lines = [line_format.format(index=index, loss=loss) for index, loss in enumerate(losses, 1)]
    (comparison,) = read_file("\n".join([header, *lines]).encode(), SEVERITY, "losses.csv").comparisons
    (expected,) = read_file("\n".join(["Loss", *map(str, losses)]).encode(), SEVERITY, "losses.csv").comparisons
    assert comparison.models[0].loglik == expected.models[0].loglik


def test_row_limit_is_enforced_before_parsing():
    content = b"Losses of 2024\n\nLoss\n" + b"12.5\n" * 5_000_001 + b"\n\n"
    read_file(b"Loss\n1\n", SEVERITY)  # Keeps the imports out of the measurement.
    tracemalloc.start()
    (error,) = read_file(content, SEVERITY, "losses.csv").errors
    _, peak_bytes = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert error.cause == "there are 5,000,001 rows, and the limit is 5,000,000"
    assert peak_bytes < 4 * len(content)


def test_semicolons_in_quoted_model_names_are_kept():
    content = b'"Model","AIC"\n"age; area; 2",100.5\n"age; 1",102.5\n'
    assert_scores(
        read_file(content, ReadOptions(), "fits.csv").comparisons[0], {"age; area; 2": 100.5, "age; 1": 102.5}
    )


def test_shift_jis_factor_levels_stay_distinct(akaike_command, tmp_path):
    rows = [
        f"{area},{(index * step) % 5}" for index in range(20) for step, area in enumerate(["東京", "大阪", "京都"], 1)
    ]
    (tmp_path / "claims.csv").write_bytes("\n".join(["Area,Claims", *rows]).encode("shift_jis"))
    arguments = ["--response", "Claims", "--family", "poisson", "--model", "Zoned=Area", "--model", "Flat=1", "--json"]
    result = json.loads(akaike_command("fit", "glm", tmp_path / "claims.csv", *arguments).stdout)
    assert {model["name"]: model["k"] for model in result["comparisons"][0]["models"]} == {"Zoned": 3, "Flat": 1}
    assert "大阪" in str(result)
