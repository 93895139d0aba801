from a2ascope.record.delivery.outbox import Batch, Outbox


def filled(*batches, max_bytes=100):
    outbox = Outbox(max_bytes)
    for batch in batches:
        outbox.add(batch)
    return outbox


def test_the_oldest_makes_room_and_is_counted():
    old, new = Batch("traces", "x" * 60, 3), Batch("traces", "x" * 60, 5)
    outbox = filled(old, new)
    assert (outbox.waiting, outbox.dropped) == ([new], 3)


def test_newer_metrics_replace_older():
    old, new = Batch("metrics", "x", 0), Batch("metrics", "y", 0)
    assert filled(old, new).waiting == [new]


def test_a_span_is_open_until_its_end_is_settled():
    news, end = Batch("logs", "x", 1, ["a"]), Batch("traces", "x", 1, ["a"])
    outbox = filled(news, end)
    outbox.settle(news, 0)
    assert list(outbox.open) == ["a"]
    outbox.settle(end, 0)
    assert list(outbox.open) == []


def test_ends_may_overtake_news_but_news_never_ends():
    end, news, later_end, later_news = (Batch(signal, "x", 1) for signal in ("traces", "logs") * 2)
    assert filled(end, news, later_end).gather() == [end, later_end]
    assert filled(news, later_end, later_news).gather() == [news]


def test_a_moment_is_reported_once_all_before_it_is_settled():
    first, second = Batch("traces", "x", 1), Batch("logs", "x", 1)
    outbox = filled(first, second)
    outbox.mark(7)
    outbox.settle(second, 0)
    assert outbox.reported_until == 0
    outbox.settle(first, 0)
    assert outbox.reported_until == 7
