from parallel_tracker.live.mailbox import Mailbox


def test_the_newest_item_wins() -> None:
    mailbox: Mailbox[int] = Mailbox()
    for item in range(5):
        mailbox.put(item)
    assert (mailbox.take(), mailbox.take(0)) == (4, None)
    mailbox.put(5)
    mailbox.close()
    assert mailbox.take() is None
