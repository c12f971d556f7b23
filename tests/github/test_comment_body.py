from devbench.github.comment import LIMIT, Comment, parse
from devbench.report.markdown import COMMENT_LIMIT


def test_banner_and_verdict_stay_apart_even_if_a_log_quotes_the_divider():
    comment = Comment("a.b/c", 7, "abc", "> Pending", "## ❌\n```\n<!-- verdict -->\n```")
    assert parse(comment.body) == comment
    assert parse(comment.body.replace("\n", "\r\n")).banner == "> Pending"


def test_a_quoted_comment_is_not_one():
    assert parse("> " + Comment("a", 7, "abc").body) is None


def test_the_longest_verdict_fits_under_a_banner():
    comment = Comment("k" * 100, 10**19, "c" * 64, "b" * 1000, "v" * COMMENT_LIMIT)
    assert len(comment.body) <= LIMIT
    assert parse(comment.body) == comment


def test_a_verdict_that_leaves_no_room_yields_to_the_banner():
    assert parse(Comment("a", 7, "abc", "> Pending", "v" * LIMIT).body).verdict == ""
