from tools.function_list import PAGE, fresh_page


def test_the_manual_lists_the_function_table():
    assert PAGE.read_text() == fresh_page(), "Run python3 tools/function_list.py"
