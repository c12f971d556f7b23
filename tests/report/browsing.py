"""What a reader sees of a page in the browser, and does with it."""

from playwright.sync_api import expect


def column(page, name):
    return page.locator(f".row td.{name}").all_inner_texts()


def chart(page, title):
    """The visible chart with this caption, once it is drawn."""
    found = page.locator("figure:visible", has=page.locator("figcaption", has_text=title))
    found.scroll_into_view_if_needed()
    expect(found.locator(".point").first).to_be_attached()
    return found.locator(".plot")


def traces(page, title):
    return chart(page, title).evaluate("plot => plot.data")


def follow(page, address):
    """As a link into a page that is open already. It returns when the page has heard of it."""
    page.evaluate(
        """address => location.hash === address || new Promise((done) => {
            addEventListener("hashchange", () => done(), {once: true});
            location.hash = address;
        })""",
        address,
    )


def opened_by_click(page, target):
    """The address that a click in the middle of `target` asks for. The tab is offline."""
    target.scroll_into_view_if_needed()
    box = target.bounding_box()
    with page.context.expect_event("request") as asked, page.expect_popup() as popup:
        page.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    popup.value.close()
    return asked.value.url
