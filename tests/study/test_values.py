"""Parameters that arrive as text."""

import pytest
from helpers import ROOT

from dicelab.articles.replication import PARTS
from dicelab.study.folder import Folder
from dicelab.study.ipynb import catalogue


def clean(name, typed):
    return catalogue.owners(name)[0].clean({name: typed})[name]


@pytest.mark.parametrize(
    ("name", "typed", "meant"),
    [
        *(
            ("games", typed, 5_000_000)
            for typed in ("5e6", 5e6, "5_000_000", "5,000,000", " 5000000")
        ),
        *(("boosts", typed, [50, 500]) for typed in ("50,500", "[50, 500]", "50 500", (50, 5e2))),
        *(("boosts", typed, []) for typed in ("", "none", None, "[]", [])),
        ("boosts", 50, [50]),
        ("boosts", "50,500,1e3", [50, 500, 1000]),
        ("one_die_optional", "false", False),
        ("one_die_optional", "TRUE", True),
        ("max_tiles_per_move", "None", None),
        ("alpha", "1e-2", 0.01),
        ("seed", "12345678901234567891", 12345678901234567891),
    ],
)
def test_values_mean_what_they_say(name, typed, meant):
    assert clean(name, typed) == meant


@pytest.mark.parametrize(
    ("name", "typed"),
    [
        *(("boosts", typed) for typed in ("1,000", "50,1,000", "2,500", "50,x", "-5")),
        *(("games", typed) for typed in ("5,00", "0", "2.5", "5.000", "1e99", "inf", True, "")),
        ("alpha", "5"),
        ("alpha", "0,05"),
        ("one_die_optional", "maybe"),
        ("test", "zed"),
    ],
)
def test_doubtful_values_are_refused(name, typed):
    with pytest.raises(ValueError, match=name):
        clean(name, typed)


SHIPPED = {name: Folder(ROOT / "data").summary(name) for name in PARTS}
