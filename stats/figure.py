"""The figure that `plot` makes. Importing this imports matplotlib."""

import io

from matplotlib import figure, pyplot


class Figure(figure.Figure):
    def _ipython_display_(self) -> None:
        """As a cell's last value, pyplot's figure would show twice, and any other not at all."""
        from IPython.display import publish_display_data

        self.savefig(picture := io.BytesIO(), format="png")
        publish_display_data({"image/png": picture.getvalue(), "text/plain": repr(self)})
        pyplot.close(self)
