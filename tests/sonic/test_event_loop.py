import asyncio
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import grpc

from railwright.sonic import event_loop

CALLS = 1000


async def turns_to_take_in_a_burst():
    """Counts the turns of a busy loop, from when every call has been answered."""
    may_answer, answered = threading.Event(), threading.Semaphore(0)

    def answer(request, _):
        may_answer.wait()
        answered.release()
        return request

    methods = {"Get": grpc.unary_unary_rpc_method_handler(answer)}
    with ThreadPoolExecutor(1) as threads:
        server = grpc.server(threads, [grpc.method_handlers_generic_handler("s", methods)])
        port = server.add_insecure_port("127.0.0.1:0")
        server.start()
        try:
            async with grpc.aio.insecure_channel(f"127.0.0.1:{port}") as channel:
                calls = asyncio.gather(*(channel.unary_unary("/s/Get")(b"") for _ in range(CALLS)))
                await asyncio.sleep(0.1)
                may_answer.set()
                assert all(answered.acquire(timeout=60) for _ in range(CALLS))
                turns = 0
                while not calls.done():
                    time.sleep(0.002)
                    await asyncio.sleep(0)
                    turns += 1
                await calls
                return turns
        finally:
            may_answer.set()
            server.stop(None).wait()


def test_a_busy_loop_takes_in_many_answers_at_each_turn():
    """If the first assertion fails, gRPC has been fixed and `event_loop` can go."""
    assert asyncio.run(turns_to_take_in_a_burst()) > CALLS / 2
    assert event_loop.run(turns_to_take_in_a_burst()) < CALLS / 4
