"""What a user does on the page."""


def button(scope, name):
    return scope.get_by_role("button", name=name, exact=True)


def go(page, view):
    page.get_by_role("navigation", name="Views").get_by_role("link", name=view).click()


def choose(scope, menu, item):
    scope.locator(f"summary:text-is('{menu}'), summary[aria-label='{menu}']").click()
    button(scope.locator(".menu[open]"), item).click()


def downloaded(page, menu, item):
    """The name and the bytes of the file that a menu's item saves."""
    with page.expect_download() as saving:
        choose(page, menu, item)
    return saving.value.suggested_filename, saving.value.path().read_bytes()


def attach(scope, files):
    """`files` maps names to their bytes or text."""
    scope.locator("input[type=file]").set_input_files(
        [
            {"name": name, "mimeType": "text/plain", "buffer": data if isinstance(data, bytes) else data.encode()}
            for name, data in files.items()
        ]
    )


def line(page, number):
    """The field that holds a line's translation, counted from 1."""
    return page.get_by_label(f"Translation of line {number}", exact=True)


def paste(page, text):
    page.get_by_label("Japanese text").fill(text)
    button(page, "Translate").click()
