import pytest
from hypothesis import given
from hypothesis import strategies as st

from resource_policy.api.quantity import QuantityError, format_quantity, parse_quantity
from resource_policy.api.quota import quota_words


@pytest.mark.parametrize(
    ("value", "milli"),
    [
        ("1", 1000), (0.1, 100), (".5", 500), ("1.", 1000), ("+1", 1000), (" 1 ", 1000),
        ("5e-1", 500), ("1001u", 2), ("1n", 1), ("-1n", -1), ("m", 0), (None, 0), (1e-7, 1),
        ("1Ki", 1024_000), ("0.1Gi", 107374182400), ("1E", 10**21), ("1E3", 10**6),
        ("9007199254740993", 9007199254740993_000), ("16Ei", (2**63 - 1) * 1000),
        ("1e-999999999", 1), ("1e999999999", 10**103),
    ],
)  # fmt: skip
def test_values_are_exact_thousandths_rounded_up(value, milli):
    assert parse_quantity(value) == milli


@pytest.mark.parametrize(
    "value",
    ["", "1K", "1gi", "1 Gi", "1e", "1.2.3", "1,5", "\u0661", True, [1], float("inf"), "9" * 5000],
)
def test_what_the_server_refuses_is_refused(value):
    with pytest.raises(QuantityError, match="is not a quantity"):
        parse_quantity(value)


def test_a_near_miss_gets_the_right_spelling():
    with pytest.raises(QuantityError, match=r"write 1Gi or 1G$"):
        parse_quantity("1GB")


@pytest.mark.parametrize(
    ("resource", "text"),
    [("cpu", "1500m"), ("cpu", "1024"), ("memory", "1000Mi"), ("memory", "4G"), ("memory", "0")],
)
def test_usual_spellings_are_kept(resource, text):
    assert format_quantity(resource, parse_quantity(text)) == text


@given(
    st.sampled_from(["cpu", "memory"]),
    st.integers(-(10**30), 10**30),
    st.sampled_from([1, 1000, 1024_000, 10**12]),
)
def test_formatting_loses_nothing(resource, number, scale):
    assert parse_quantity(format_quantity(resource, number * scale)) == number * scale


@pytest.mark.parametrize(
    ("key", "amount", "words"),
    [
        ("requests.cpu", 1000, "1 CPU"),
        ("limits.cpu", 2500, "2500m CPU"),
        ("cpu", 4000, "4 CPUs"),
        ("requests.memory", 2**30 * 1000, "1Gi"),
        ("requests.storage", 7000, "7 bytes"),
        ("count/pods", 1000, "1 pod"),
        ("requests.nvidia.com/gpu", 2000, "2 nvidia.com/gpu"),
    ],
)
def test_a_quotas_amount_has_its_unit_in_a_sentence(key, amount, words):
    assert quota_words(key, amount) == words
