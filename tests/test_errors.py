import pickle

from akaike.errors import AkaikeError, OptionHint


def build_error():
    hints = OptionHint("decimal", "point"), OptionHint("columns", ("k", "df")), OptionHint("n")
    return AkaikeError("k is unknown", "Identify it", *hints, indices=[2], field="k").add_location("Sheet1", "", "B3")


def test_default_message_spells_hints_as_keywords():
    expected = "Sheet1, B3: k is unknown. Identify it (decimal='point' or columns={'k': 'df'} or n=...)."
    assert str(build_error()) == expected


def test_message_omits_hints_that_interface_lacks():
    assert build_error().format_message(lambda hint: None) == "Sheet1, B3: k is unknown. Identify it."


def test_error_survives_pickling():
    error = pickle.loads(pickle.dumps(build_error()))
    assert (str(error), error.indices, error.field) == (str(build_error()), (2,), "k")
