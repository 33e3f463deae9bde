"""The HTML report, in a real browser."""

import pytest

MARKUP = (
    "</text></svg><script>window.broken = 1</script>"
    '<img src=x onerror="window.broken = 1"> $x^2$ & "'
)


@pytest.mark.parametrize("width", [1280, 375])
def test_the_page_works_offline_fits_and_keeps_markup_as_text(example, browser, width):
    example.replace("lessons/git/resolve-conflicts.md", "Read Both Sides of a Conflict", MARKUP)
    example.git("commit", "--quiet", "--all", "--amend", "--no-edit")
    path = (
        example.write("report.html", example.run("report", "--format=html").stdout).root
        / "report.html"
    )
    page, trouble = browser.new_page(viewport={"width": width, "height": 800}), []
    page.on("request", lambda request: request.url == path.as_uri() or trouble.append(request.url))
    page.on("pageerror", trouble.append)
    page.goto(path.as_uri())
    assert page.locator("figure svg").count() == 4
    assert page.evaluate("[window.broken, document.documentElement.scrollWidth <= innerWidth]") == [
        None,
        True,
    ]

    rows = page.locator("#lessons tbody tr:visible")
    page.get_by_role("button", name="Effect").click()
    assert "retry-flaky-tests" in rows.first.inner_text()
    page.get_by_role("button", name="Effect").click()
    assert "locked-installs" in rows.first.inner_text()
    page.select_option("#verdict", "helpful")
    page.fill("#filter", "SIGN-FLIP")
    assert rows.count() == 1
    assert MARKUP in rows.inner_text()
    assert trouble == []


def test_the_page_needs_no_data(repo):
    assert "No lessons were found" in repo.run("report", "--format=html").stdout


def test_the_page_opens_with_what_to_do_and_links_each_pull_request(example, host, browser):
    title = "Always Read Both Sides of a Conflict Before Choosing Between Them"
    example.replace("lessons/git/resolve-conflicts.md", "Read Both Sides of a Conflict", title)
    example.git("commit", "--quiet", "--all", "--amend", "--no-edit")
    hosted = host(example)
    hosted.propose()
    page = browser.new_page(viewport={"width": 1280, "height": 800})
    page.set_content(example.run("report", "--format=html").stdout)
    assert page.locator("h2").first.inner_text() == "What to do"
    links = [link.get_attribute("href") for link in page.locator("#to-do a").all()]
    assert links == [pull["html_url"] for pull in hosted.github.open]
    labels = " ".join(page.locator("#forest text").all_text_contents())
    assert title in labels
    assert "…" not in " ".join(page.locator("svg text").all_text_contents())
    assert "beyond chance" in page.locator("tr", has_text="sign-flip").last.inner_text()
