"""A run that knows the articles: their rules, Corke's files, and the scorecard."""

import pandas as pd

from dicelab.articles import layout
from dicelab.articles.scorecard import ARTICLE_RULES, OTHER_RULES, scorecard
from dicelab.files.places import SHIPPED
from dicelab.study import run as study
from dicelab.study.folder import Folder

PARTS = ("1_game_space", "2_random_play", "3_culling", "4_final_run")  # whose run is in data/


class Run(study.Run):
    @property
    def article_rules(self) -> bool:
        return self.rules in ARTICLE_RULES

    def scorecard(self, *earlier: str) -> pd.DataFrame:
        """The article's figures beside this notebook's, and those of any earlier parts named."""
        self._need_saved()
        summaries = {name: self.folder.summary(name) for name in (*self.needs, self.notebook)}
        summaries[self.notebook]["timings"] = {}  # they are shown in cells that nbval ignores
        card = scorecard(summaries)
        card = card[card.Notebook.isin([*earlier, self.notebook])]
        card = card.set_index("Figure").rename_axis(None).drop(columns="Notebook")
        if (card.Verdict == OTHER_RULES).any():
            return card[["Ours"]]
        card["Note"] = card.Note.mask(
            (card.Note == card.Note.shift()) & (card.Note != ""), "as above"
        )
        return card.loc[:, (card != "").any()]

    def _prepare(self) -> None:
        if set(self.needs) & set(PARTS) and not self.folder.steps().keys() & set(PARTS):
            with self.folder.writing():
                self.folder.copy_from(Folder(SHIPPED / "data"), PARTS)
            print("It held no earlier part, so the default run was copied in from data/.")

    def _to_csv(self, name: str, rows: pd.DataFrame) -> bytes:
        if name in layout.LAYOUTS:
            return layout.to_csv(name, self.rules, rows)
        return super()._to_csv(name, rows)
