"""The built page in headless Chromium, against the command line.

Loading Python is the slow part, so the tests share one page, and each fills in all that it needs.
"""

import csv
import functools
import http.server
import json
import re
import shutil
import threading
from pathlib import Path
from types import SimpleNamespace

import pytest

from refcart.formats.spreadsheets import workbook_bytes
from tests.needs import needs
from tests.site.built import EXAMPLES, ROOT, built_site

pytestmark = [pytest.mark.slow, needs("chromium"), needs("npm"), needs(module="playwright")]

PATIENCE = 300_000
"""Milliseconds. No test waits for a fixed time, so only a failure takes this long."""
WIDE, PHONE = {"width": 1400, "height": 900}, {"width": 360, "height": 700}
STUDENTS = (EXAMPLES / "students.csv").read_text()
MARKUP = ["<img src=x onerror=alert(1)>", "</text><script>alert(2)</script>", "a&amp;b]]>\\N$x$"]
# Playwright's `fill` enters a line at a time, which is slow.
PASTE = """(field, text) => {
  field.value = text;
  field.dispatchEvent(new Event("input", { bubbles: true }));
}"""


class PlainWebSpace(http.server.SimpleHTTPRequestHandler):
    """It knows only the oldest types, and has the page in a subfolder."""

    def guess_type(self, path):
        types = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}
        return (types | {".svg": "image/svg+xml"}).get(
            Path(path).suffix, "application/octet-stream"
        )

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def site():
    from playwright.sync_api import sync_playwright

    handler = functools.partial(PlainWebSpace, directory=built_site().parent)
    with (
        http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server,
        sync_playwright() as playwright,
    ):
        threading.Thread(target=server.serve_forever, daemon=True).start()
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        context = browser.new_context(viewport=WIDE, reduced_motion="reduce")
        context.set_default_timeout(PATIENCE)
        url = f"http://127.0.0.1:{server.server_port}/site/"
        seen = SimpleNamespace(context=context, url=url, requests=[], faults=[])
        context.on("request", lambda request: seen.requests.append(request))
        context.on("weberror", lambda error: seen.faults.append(str(error.error)))
        context.on("dialog", lambda dialog: (seen.faults.append(dialog.message), dialog.dismiss()))
        seen.page = context.new_page()
        seen.page.goto(url)
        yield seen
        browser.close()
        server.shutdown()


@pytest.fixture
def page(site):
    """After every test: no script failed, and all that was requested is a file of the page."""
    site.page.set_viewport_size(WIDE)
    yield site.page
    faults, site.faults[:] = list(site.faults), []
    assert faults == []
    for request in site.requests:
        assert (request.method, request.url[: len(site.url)]) == ("GET", site.url)
        assert (built_site() / request.url[len(site.url) :].partition("#")[0]).exists()
    site.requests.clear()


def finished(page):
    page.wait_for_selector("[aria-busy=true]", state="detached")


def job(page, name, **fields):
    """Open a job's tab. With `fields`, fill in its form afresh and send it."""
    page.click(f"nav a[href='#{name}']")
    section = page.locator(f"#{name}")
    section.wait_for()
    finished(page)
    if not fields:
        return section
    form = section.locator("form").first
    if form.locator("[data-close]").is_visible():
        form.locator("[data-close]").click()
    for control in form.locator("textarea, input[name]").all():
        control.evaluate(PASTE, fields.get(control.get_attribute("name"), ""))
    for menu in form.locator("select[data-choices]").all():
        value = fields.get(menu.get_attribute("name"))
        menu.select_option(value) if value else menu.select_option(index=0)
    send(section)
    return section


def send(section):
    section.locator("form").first.locator("button:not([type])").click()
    finished(section.page)


def example(page, name, title):
    section = job(page, name)
    section.get_by_role("button", name=title, exact=True).click()
    finished(page)
    return section


def command(section):
    return section.locator("[data-command]").text_content()


def words(text):
    return " ".join(text.split())


def text_of(page, html):
    read = "html => new DOMParser().parseFromString(html, 'text/html').body.textContent"
    return words(page.evaluate(read, html))


def assert_shows_part_of(page, selector, html):
    shown = words(page.text_content(selector))
    assert len(shown) > 100
    assert shown in text_of(page, html)


def drawn(page):
    return page.locator("#picture .node").evaluate_all("all => all.map(node => node.id)")


def assert_fits_a_phone(page):
    page.set_viewport_size(PHONE)
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
    page.set_viewport_size(WIDE)


def test_every_example_works_at_one_click(page):
    examples = json.loads((built_site() / "about.json").read_bytes())["examples"]
    assert [len(own) for own in examples.values()] == [3, 3]
    for name, own in examples.items():
        for each in own:
            section = example(page, name, each["name"])
            assert section.locator(".results").is_visible()
            assert section.locator(".error:not(:empty), .outdated:not(:empty)").count() == 0
            assert_fits_a_phone(page)


def test_a_pasted_table_gives_the_command_lines_tree_working_and_pruning(page, command_line):
    cells = STUDENTS.replace(",", "\t").replace("\t5\t", "\t5,5\t")
    tree = job(page, "tree", table=cells, criterion="entropy")
    assert tree.locator("[name=target]").input_value() == "result"
    shown = command(tree).replace(" --delimiter tab", "")
    assert shown == "refcart explain table.txt --target result --criterion entropy --words course"

    def explained(*part):
        return command_line(shown, "--format", "html", *part, files={"table.txt": cells}).out

    assert_shows_part_of(page, "#path-working", explained("--stage", "prune"))
    fit = json.loads(
        command_line("refcart fit table.txt --target result --criterion entropy --json").out
    )
    assert len(drawn(page)) == len(fit["tree"]["nodes"])
    page.click("#node_2")
    page.wait_for_selector("#node-working >> text=Node 2:")
    assert_shows_part_of(page, "#node-working", explained("--node", 2))

    for k, step in list(enumerate(fit["path"]))[1:]:
        page.fill("#step", str(k))
        page.wait_for_selector(f"#step[aria-valuetext^='T {k},']")
        assert page.locator("#picture .leaf").count() == step["leaves"]
    page.fill("#alpha", "0")
    page.press("#alpha", "Enter")
    page.wait_for_selector("#cut-working >> text=Step 0")
    assert page.input_value("#step") == "0"
    assert_shows_part_of(page, "#cut-working", explained("--step", 0))

    tree.get_by_role("checkbox", name="hours").uncheck()
    finished(page)
    assert "--drop hours" in command(tree)
    assert "hours" not in page.text_content("#picture")
    tree.locator("[name=criterion]").select_option(index=0)
    tree.locator("[name=target]").select_option("hours")
    finished(page)
    assert "mean" in page.text_content("#picture")
    tree.locator("[name=target]").select_option("result")


def test_of_two_quick_choices_the_later_is_shown(page):
    tree = job(page, "tree", table=STUDENTS)
    tree.locator("[name=target]").evaluate(
        """(menu) => ["result", "hours"].forEach((name) => {
          menu.value = name;
          menu.dispatchEvent(new Event("change", { bubbles: true }));
        })"""
    )
    finished(page)
    assert tree.locator(".results").is_visible() and "--target hours" in command(tree)
    tree.locator("[name=target]").select_option("result")


def test_an_opened_workbook_and_an_old_encoding(page):
    tree = job(page, "tree", table=STUDENTS)
    rows = [["größe", "y"], [1.5, "klein"], [2.5, "groß"]]

    def open_file(name, content):
        file = {"name": name, "mimeType": "application/octet-stream", "buffer": content}
        tree.locator("[type=file]").set_input_files(file)
        tree.locator(".file", has_text=name).wait_for()
        send(tree)

    open_file("sizes.xlsx", workbook_bytes({"one": rows}))
    assert "größe ≤ 2?" in page.text_content("#picture")
    open_file("old.csv", "größe;y\n1,5;klein\n3,5;groß\n".encode("cp1252"))
    assert "--encoding cp1252" in tree.locator("[data-error=table]").text_content()
    tree.locator("[name=options]").fill("--encoding cp1252")
    send(tree)
    assert "größe ≤ 2.5?" in page.text_content("#picture")
    open_file("large.csv", b"x,y\n" + b"1,2\n" * 10**6)
    assert "Use the command line" in tree.locator("[data-error=table]").text_content()
    tree.locator("[data-close]").click()
    assert tree.locator("[name=table]").input_value() == STUDENTS


@pytest.mark.parametrize("title", ["R, with a slip", "scikit-learn", "R, without data"])
def test_a_listing_is_marked_as_by_the_command_line(title, page, command_line):
    section = example(page, "listing", title)
    files = {
        f"{name}.txt": section.locator(f"[name={name}]").input_value()
        for name in ("listing", "table")
    }
    claims = json.loads(command_line(command(section), "--json", files=files).out)["claims"]
    cells = "rows => rows.map(row => [...row.cells].map(cell => cell.textContent))"
    rows = section.locator(".claims tbody tr").evaluate_all(cells)
    assert sorted((row[0], row[2]) for row in rows) == sorted(
        (claim["status"], claim["printed"].strip()) for claim in claims
    )
    told = command_line(command(section)).out
    wrong = section.locator(".findings li.wrong")
    assert wrong.count() == ("slip" in title)
    for part in wrong.locator("strong, dd, p:last-child").all_text_contents():
        assert part in told


def test_an_exercise_is_marked_as_by_the_command_line(page, site, command_line):
    section = job(page, "exercise", topic="tree", seed="7")
    command_line(command(section), "--format", "html", "--output", "set")
    assert_shows_part_of(page, "#statement", Path("set/questions.html").read_text("utf-8"))
    typed = ["0.52", "absences <= 4.5", "9/50", MARKUP[0], "4", "2", "", "fail"]
    for number, text in enumerate(typed, 1):
        page.fill(f"#q{number}", text)
    page.press("#q8", "Enter")
    page.wait_for_selector("#total:not(:empty)")
    with open("set/answers.csv", "a", newline="", encoding="utf-8") as file:
        csv.writer(file).writerow(["me", *typed])
    (marks,) = json.loads(command_line("refcart mark set set/answers.csv --json").out)["students"]
    assert page.text_content("#total") == f"{marks['total']} of 8 marks"
    hints = page.locator("#questions .mark").all_text_contents()
    assert hints == [each["feedback"].partition(" The right")[0] for each in marks["answers"]]
    assert "squared shares" in hints[0]
    assert "0.48" not in section.text_content()
    assert section.locator(".results img").count() == 0
    page.click("#reveal")
    page.wait_for_selector("#solution")
    assert_shows_part_of(page, "#solution", Path("set/solution.html").read_text("utf-8"))
    assert_fits_a_phone(page)
    page.fill("#q1", "0.48")
    assert page.text_content("#q1-mark") == page.text_content("#total") == ""

    page.click("#fresh")
    finished(page)
    assert section.locator("[name=seed]").input_value() != "7"
    assert (page.input_value("#q1"), page.is_visible("#solution")) == ("", False)
    page.click("#share")
    classmate = site.context.new_page()
    classmate.goto(page.input_value("#link input"))
    classmate.wait_for_selector("#q1")
    assert classmate.text_content("#statement") == page.text_content("#statement")
    classmate.close()


def test_markup_in_names_and_labels_stays_text(page):
    name, low, high = MARKUP
    table = f"{name}\t<i>y</i>\n1\t{low}\n2\t{low}\n3\t{high}\n"
    tree = job(page, "tree", table=table)
    for place in ("#picture", "#node-working", "#reading"):
        assert name in page.text_content(place)
    assert high in page.text_content("#picture") and high in page.text_content("#node-working")
    assert low in page.text_content("#picture")
    assert tree.locator("[name=target]").input_value() == "<i>y</i>"
    assert_fits_a_phone(page)
    listing = (
        f"|--- {name} <= 2.50\n|   |--- class: {high}\n|--- {name} >  2.50\n|   |--- class: {high}"
    )
    section = job(page, "listing", listing=listing, table=table)
    assert low in section.locator(".findings").text_content()
    tree = job(page, "tree", table=table, max_depth=name)
    assert name in tree.locator("[data-error=form]").text_content()
    assert page.locator("main script, main i, main img:not([src='icon.svg'])").count() == 0


def test_bad_input_gets_the_command_lines_message_and_survives_a_reload(page, command_line):
    job(page, "exercise", topic="split", seed="3")
    page.fill("#q2", "3, 4")
    listing = job(page, "listing", listing="no tree")
    assert "These listings are read" in listing.locator("[data-error=listing]").text_content()
    table = "x,y\n1,a\n2,b,c,d\n3,a\n"
    tree = job(page, "tree", table=table, criterion="twoing", max_depth="3")
    told = command_line("refcart fit table.txt --target y", files={"table.txt": table}).err
    assert f"Error: {tree.locator('[data-error=table]').text_content()}\n" == told
    assert page.evaluate("document.activeElement.id") == "tree-table"
    assert not tree.locator(".results").is_visible()
    tree.get_by_role("button", name="Play tennis").click()
    finished(page)
    tree.get_by_role("button", name="Clear").click()
    assert tree.locator("[name=table]").input_value() == ""
    assert not tree.locator(".results").is_visible()
    tree.get_by_role("button", name="Bring mine back").click()

    page.reload()
    tree.locator("[data-error=table]:not(:empty)").wait_for()
    kept = [
        tree.locator(f"[name={name}]").input_value() for name in ("table", "criterion", "max_depth")
    ]
    assert kept == [table, "twoing", "3"]
    assert job(page, "listing").locator("[name=listing]").input_value() == "no tree"
    job(page, "exercise")
    assert page.input_value("#q2") == "3, 4"


def test_long_work_leaves_the_page_alive_and_can_be_cancelled(page):
    table = "x,y\n" + "".join(f"{k},{k * k % 1009}\n" for k in range(3000))
    tree = job(page, "tree", table=STUDENTS)
    tree.locator("[name=table]").evaluate(PASTE, table)
    assert "The form has changed" in tree.locator(".outdated").text_content()
    tree.locator("[name=options]").fill("--folds loo")
    tree.locator("[name=options]").press("Enter")
    tree.get_by_text("3,000 rows and 2 columns").wait_for()
    page.click("#cancel")
    finished(page)
    assert tree.locator("[data-error=form]").text_content() == "Cancelled."
    assert tree.locator("[name=table]").input_value() == table
    example(page, "tree", "Who passes?")
    assert len(drawn(page)) == 9


def test_the_keyboard_alone_reaches_a_nodes_working_and_prunes(page):
    def tab_to(selector):
        for _ in range(40):
            page.keyboard.press("Tab")
            if page.evaluate("selector => document.activeElement.matches(selector)", selector):
                return
        pytest.fail(f"The keyboard does not reach {selector}.")

    job(page, "listing")
    page.focus("nav a")
    page.keyboard.press("Enter")
    page.wait_for_selector("#tree")
    finished(page)
    tab_to("#tree .examples > button")
    page.keyboard.press("Enter")
    finished(page)
    tab_to("#step")
    page.emulate_media(reduced_motion="no-preference")
    page.keyboard.press("ArrowRight")
    page.wait_for_selector("#cut-working >> text=Step 1")
    assert "node_3" not in drawn(page)
    page.emulate_media(reduced_motion="reduce")
    tab_to("#node_0")
    for key in ("ArrowLeft", "ArrowUp", "ArrowRight", "ArrowLeft"):
        page.keyboard.press(key)
    page.wait_for_selector("#node-working >> text=Node 7:")
    assert page.get_attribute(":focus", "aria-label").startswith("yes, predicts fail, node 7")
    unnamed = "all => all.filter(each => !each.hidden && !each.labels.length).length"
    assert page.locator("input, select, textarea").evaluate_all(unnamed) == 0


def test_a_failed_download_says_so(site, page):
    other = site.context.new_page()
    other.route("**/about.json", lambda route: route.fulfill(json=about_with_a_lost_file()))
    other.goto(site.url)
    other.wait_for_selector("#retry")
    assert "could not be loaded. lost.bin: 404" in other.text_content("#status")
    other.close()
    site.requests.clear()


def about_with_a_lost_file():
    return json.loads((built_site() / "about.json").read_bytes()) | {"downloads": {"lost": 1}}


def test_the_docs_give_the_download_size():
    files = (path for path in built_site().rglob("*") if path.is_file())
    stated = re.search(r"downloads (\d+) MB", (ROOT / "docs" / "site.md").read_text("utf-8"))
    assert sum(path.stat().st_size for path in files) / 1e6 == pytest.approx(
        int(stated[1]), rel=0.25
    )
