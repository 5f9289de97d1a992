from bench.chart import PAGE, draw, read_rows


def test_the_chart_shows_the_manuals_figures():
    expected = draw(read_rows(PAGE.read_text()))
    assert PAGE.with_suffix(".svg").read_text() == expected, "Run python3 -m bench.chart"
